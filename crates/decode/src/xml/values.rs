//! The value of some nodes of one key: what it is like, and its JSON for a given type.

use arrow_schema::DataType;
use bucketline_schema::{Kind, Seen, XML_TEXT_KEY};
use indexmap::IndexMap;

use super::tree::Tree;
use crate::table::cell_literal;

/// Nodes that make up one value.
pub(super) trait Group: Iterator<Item = usize> + Clone {}

impl<T: Iterator<Item = usize> + Clone> Group for T {}

/// What the elements of one key have held.
#[derive(Default)]
pub(super) struct Held {
    text: Seen,
    parts: IndexMap<String, Held>,
    repeats: bool,
}

impl Held {
    fn part(&mut self, name: &str) -> &mut Self {
        let known = self.parts.get_index_of(name);
        let at = known.unwrap_or_else(|| self.parts.insert_full(name.into(), Self::default()).0);
        &mut self.parts[at]
    }

    pub fn add(&mut self, tree: &Tree, group: impl Group) {
        self.repeats |= tree.is_list(group.clone());
        for node in group {
            if let Some(text) = tree.nodes.text(node).filter(|text| !text.is_empty()) {
                self.text.see_cell(text);
            }
            for first in tree.nodes.firsts(node) {
                self.part(tree.name(first)).add(tree, tree.nodes.twins(first));
            }
        }
    }

    pub fn into_seen(mut self) -> Seen {
        let mut seen = self.text.of_xml();
        if let Some(at) = self.parts.get_index_of(XML_TEXT_KEY) {
            self.parts.move_index(at, 0);
        }
        if !self.parts.is_empty() {
            let parts = self.parts.into_iter().map(|(name, it)| (name, it.into_seen()));
            seen.merge(Seen::object(parts).of_xml());
        }
        if self.repeats { Seen::list(seen).of_xml() } else { seen }
    }
}

impl Tree<'_> {
    pub fn name(&self, node: usize) -> &str {
        &self.key(node).name
    }

    pub fn is_list(&self, mut group: impl Group) -> bool {
        let is_chosen = |node: usize| self.key(node).is_list;
        group.next().is_some_and(is_chosen) || group.next().is_some()
    }

    /// Writes a value in the shape of `kind` if it can have it, and else in its own shape.
    pub fn write(&self, mut group: impl Group, kind: &Kind, out: &mut Vec<u8>) {
        let item = match kind {
            Kind::List(item) => item,
            _ if self.is_list(group.clone()) => &Kind::Json,
            _ => return group.next().into_iter().for_each(|it| self.write_one(it, kind, out)),
        };
        joined(b"[]", group, out, |node, out| self.write_one(node, item, out));
    }

    fn write_one(&self, node: usize, kind: &Kind, out: &mut Vec<u8>) {
        let field = |name: &str| match kind {
            Kind::Struct(fields) => fields.iter().find(|it| it.0 == name).map(|it| &it.1),
            _ => None,
        };
        match self.nodes.text(node) {
            None if self.nodes.has_parts(node) => {
                joined(b"{}", self.nodes.firsts(node), out, |first, out| {
                    let name = self.name(first);
                    write_key(name, out);
                    self.write(self.nodes.twins(first), field(name).unwrap_or(&Kind::Json), out);
                })
            }
            Some(text)
                if !text.is_empty()
                    && let Some(kind) = field(XML_TEXT_KEY) =>
            {
                joined(b"{}", [text].into_iter(), out, |text, out| {
                    write_key(XML_TEXT_KEY, out);
                    write_text(text, kind, out);
                });
            }
            Some(text) if cell(text, kind).is_some() => write_text(text, kind, out),
            _ => out.extend_from_slice(b"null"),
        }
    }
}

/// An empty element is the empty string where that is a value, and null elsewhere.
pub(super) fn cell<'a>(text: &'a str, kind: &Kind) -> Option<&'a str> {
    let holds_text = matches!(kind, Kind::Plain(DataType::Utf8) | Kind::Unseen | Kind::Json);
    (holds_text || !text.is_empty()).then_some(text)
}

fn write_text(text: &str, kind: &Kind, out: &mut Vec<u8>) {
    match cell_literal(text).filter(|_| *kind != Kind::Plain(DataType::Utf8)) {
        Some(literal) => out.extend_from_slice(literal.as_bytes()),
        None => write_string(text, out),
    }
}

fn write_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any bytes");
}

fn write_key(name: &str, out: &mut Vec<u8>) {
    write_string(name, out);
    out.push(b':');
}

fn joined<T>(
    &[open, close]: &[u8; 2],
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(open);
    for (at, item) in items.enumerate() {
        out.extend((at > 0).then_some(b','));
        write(item, out);
    }
    out.push(close);
}
