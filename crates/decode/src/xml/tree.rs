//! One record, parsed.

use std::{borrow::Cow, ops::Range};

use memchr::memchr;

use super::{
    STRAY_BRACKET, XmlOptions,
    entities::{Entities, Place},
    keys::{Key, Keys, TEXT},
    misplaced,
    nodes::Nodes,
    tokens::{Markup, markup, name_length, quoted},
    too_deep,
};

/// Elements deeper than this keep their content as XML text: readers of Parquet refuse deep schemas.
const MAX_TYPED_DEPTH: usize = 20;

/// The text that entities may add to a record, as a multiple of its size.
const MAX_EXPANSION: usize = 32;

/// An element whose end has not come.
struct Open<'a> {
    node: usize,
    text: Option<Cow<'a, str>>,
    /// Where its content starts.
    content: usize,
    has_children: bool,
    is_nil: bool,
}

/// The nodes of a record, and what it takes to parse the next.
pub(super) struct Tree<'a> {
    pub nodes: Nodes<'a>,
    pub keys: Keys<'a>,
    options: &'a XmlOptions,
    entities: &'a Entities,
    max_depth: usize,
    open: Vec<Open<'a>>,
    budget: usize,
    /// For each key, the last node that had it and the number of that node's group of siblings.
    last: Vec<(usize, u64)>,
    groups: u64,
}

impl<'a> Tree<'a> {
    pub fn new(options: &'a XmlOptions, entities: &'a Entities, max_depth: usize) -> Self {
        let (nodes, open, last, keys) =
            (Nodes::default(), Vec::new(), Vec::new(), Keys::new(options));
        Self { nodes, keys, options, entities, max_depth, open, budget: 0, last, groups: 0 }
    }

    pub fn key(&self, node: usize) -> &Key<'a> {
        &self.keys.all[self.nodes.key(node)]
    }

    /// Replaces the tree with that of `record`. A fault comes with its place in the record.
    pub fn parse(&mut self, record: &'a str) -> Result<(), (usize, String)> {
        self.nodes.start(record).map_err(|cause| (0, cause))?;
        self.open.clear();
        self.budget = record.len().saturating_mul(MAX_EXPANSION);
        let mut at = 0;
        loop {
            at = self.step(record, at).map_err(|cause| (at, cause))?;
            if self.open.is_empty() {
                return Ok(());
            }
        }
    }

    /// Reads the text or markup at `at`, and gives its end.
    #[inline]
    fn step(&mut self, record: &'a str, at: usize) -> Result<usize, String> {
        const TORN: &str = "an element or a quote never closes";
        let rest = &record.as_bytes()[at..];
        if rest.first() != Some(&b'<') {
            let end = at + memchr(b'<', rest).ok_or(TORN)?;
            return self.add_text(&record[at..end], Place::Text).map(|()| end);
        }
        let (token, length) = markup(rest).ok_or(TORN)?;
        let part = |from: usize, bytes: &[u8]| &record[at + from..][..bytes.len()];
        match token {
            Markup::Open { name: [], .. } | Markup::Doctype => return Err(STRAY_BRACKET.into()),
            Markup::Open { name, attributes, is_empty } => {
                self.enter(part(1, name), part(1 + name.len(), attributes), at + length)?;
                if is_empty {
                    self.leave(part(1, name), record, at + length)?;
                }
            }
            Markup::Close(name) => self.leave(part(2, name), record, at)?,
            Markup::Cdata(text) => self.add_text(part("<![CDATA[".len(), text), Place::Cdata)?,
            Markup::Remark => {}
        }
        Ok(at + length)
    }

    fn resolve(&mut self, raw: &'a str, place: Place) -> Result<Cow<'a, str>, String> {
        if !raw.bytes().fold(false, |any, byte| any | place.is_special(byte)) {
            return Ok(raw.into());
        }
        let mut text = String::new();
        self.entities.expand(raw, place, &mut self.budget, &mut text)?;
        Ok(text.into())
    }

    fn add_text(&mut self, raw: &'a str, place: Place) -> Result<(), String> {
        let open = self.open.last().ok_or(STRAY_BRACKET)?;
        if open.has_children && raw.trim_ascii().is_empty() {
            return Ok(());
        }
        let more = self.resolve(raw, place)?;
        match &mut self.open.last_mut().ok_or(STRAY_BRACKET)?.text {
            Some(text) => text.to_mut().push_str(&more),
            none => *none = Some(more),
        }
        Ok(())
    }

    fn enter(&mut self, name: &'a str, attributes: &'a str, content: usize) -> Result<(), String> {
        if self.open.len() >= self.max_depth {
            return Err(too_deep(self.max_depth));
        } else if let Some(parent) = self.open.last_mut() {
            parent.has_children = true;
        }
        let node = self.nodes.push(self.keys.find(name, false));
        let is_nil = self.add_attributes(attributes)?;
        self.open.push(Open { node, text: None, content, has_children: false, is_nil });
        Ok(())
    }

    /// Says whether they mark the element as nil.
    fn add_attributes(&mut self, mut rest: &'a str) -> Result<bool, String> {
        let mut is_nil = false;
        while let text = rest.trim_ascii_start()
            && !text.is_empty()
        {
            let (name, after) = text.split_at(name_length(text.as_bytes()));
            let value = after.trim_ascii_start().strip_prefix('=').and_then(quoted);
            let value = value.filter(|_| !name.is_empty());
            let (value, after) = value.ok_or("an attribute must be written name=\"value\"")?;
            rest = after;
            if name == "xsi:nil" {
                is_nil = matches!(value, "true" | "1");
            } else if !(self.options.no_attributes || name == "xmlns" || name.starts_with("xmlns:"))
            {
                let (node, value) = (
                    self.nodes.push(self.keys.find(name, true)),
                    self.resolve(value, Place::Attribute)?,
                );
                self.nodes.set_text(node, value)?;
            }
        }
        Ok(is_nil)
    }

    /// Ends the element `name`, whose content ends at `end`.
    fn leave(&mut self, name: &str, record: &'a str, end: usize) -> Result<(), String> {
        let open = self.open.pop().filter(|it| self.key(it.node).raw == name);
        let Open { node, mut text, content, has_children, is_nil } =
            open.ok_or_else(|| misplaced(name))?;
        if has_children {
            text = self.mixed(node, text, &record[content..end]);
        }
        if self.nodes.len() == node + 1 {
            let text = text.or((!is_nil).then_some(record[..0].into()));
            return text.map_or(Ok(()), |text| self.nodes.set_text(node, text));
        } else if let Some(text) = text {
            let part = self.nodes.push(TEXT);
            self.nodes.set_text(part, text)?;
        }
        self.nodes.close(node);
        self.link(node + 1..self.nodes.len())
    }

    /// The text of an element that has children: none, or all of its `content` as it is written.
    fn mixed(
        &mut self,
        node: usize,
        own: Option<Cow<str>>,
        content: &'a str,
    ) -> Option<Cow<'a, str>> {
        if self.open.len() >= MAX_TYPED_DEPTH {
            let attributes =
                (node + 1..self.nodes.len()).take_while(|&it| self.key(it).is_attribute).count();
            self.nodes.truncate(node + 1 + attributes);
            return Some(content.into());
        }
        own.filter(|text| !text.trim_ascii().is_empty()).map(|_| content.into())
    }

    /// Chains the siblings in `range` that share a key.
    fn link(&mut self, Range { start: mut node, end }: Range<usize>) -> Result<(), String> {
        self.groups += 1;
        self.last.resize(self.keys.all.len(), (0, 0));
        while node < end {
            let key = &self.keys.all[self.nodes.key(node)];
            let (before, group) = std::mem::replace(&mut self.last[key.first], (node, self.groups));
            if group == self.groups {
                let other = self.key(before);
                if other.raw != key.raw || other.is_attribute != key.is_attribute {
                    return Err(format!(
                        "{} and {} would share the key {}: use --xml-keep-names",
                        other.raw, key.raw, key.name
                    ));
                } else if key.is_attribute {
                    return Err(format!("the attribute {} is given twice", key.raw));
                }
                self.nodes.chain(before, node);
            }
            node = self.nodes.end(node);
        }
        Ok(())
    }
}
