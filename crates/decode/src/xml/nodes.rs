//! The elements, attributes and texts of one record. A record may be little else, so each is small.

use std::borrow::Cow;

const TOO_LONG: &str = "a record of XML cannot hold more than 4 GiB of text";

struct Node {
    key: u32,
    /// The first node that is not inside it.
    end: u32,
    /// The next node that has the same parent and key, or zero.
    twin: u32,
    /// Whether it is another node's twin.
    is_twin: bool,
    source: Source,
    text: (u32, u32),
}

/// Where the text of a node is.
#[derive(Clone, Copy)]
enum Source {
    /// It has parts, or is marked as nil.
    None,
    Record,
    Resolved,
}

/// Nodes in document order. The record itself is the first.
#[derive(Default)]
pub(super) struct Nodes<'a> {
    all: Vec<Node>,
    record: &'a str,
    /// The texts that are not written in the record as they are meant.
    resolved: String,
}

impl<'a> Nodes<'a> {
    /// Forgets all nodes, to take those of `record`.
    pub fn start(&mut self, record: &'a str) -> Result<(), String> {
        self.all.clear();
        self.resolved.clear();
        self.record = record;
        u32::try_from(record.len()).map(drop).map_err(|_| TOO_LONG.into())
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.all.truncate(len);
    }

    /// Adds a node with neither text nor parts.
    pub fn push(&mut self, key: usize) -> usize {
        let (key, end, source) = (key as u32, self.all.len() as u32 + 1, Source::None);
        self.all.push(Node { key, end, twin: 0, is_twin: false, source, text: (0, 0) });
        self.all.len() - 1
    }

    /// Borrowed `text` must be a part of the record.
    pub fn set_text(&mut self, node: usize, text: Cow<'a, str>) -> Result<(), String> {
        let (source, start) = match &text {
            Cow::Borrowed(part) => {
                (Source::Record, part.as_ptr().addr() - self.record.as_ptr().addr())
            }
            Cow::Owned(text) => {
                self.resolved.push_str(text);
                (Source::Resolved, self.resolved.len() - text.len())
            }
        };
        let end = u32::try_from(start + text.len()).map_err(|_| TOO_LONG)?;
        (self.all[node].source, self.all[node].text) = (source, (start as u32, end));
        Ok(())
    }

    /// Makes all later nodes lie inside `node`.
    pub fn close(&mut self, node: usize) {
        self.all[node].end = self.all.len() as u32;
    }

    /// Notes that `twin` is the next sibling of `node` with its key.
    pub fn chain(&mut self, node: usize, twin: usize) {
        (self.all[node].twin, self.all[twin].is_twin) = (twin as u32, true);
    }

    pub fn key(&self, node: usize) -> usize {
        self.all[node].key as usize
    }

    /// The first node that is not inside `node`.
    pub fn end(&self, node: usize) -> usize {
        self.all[node].end as usize
    }

    pub fn text(&self, node: usize) -> Option<&str> {
        let Node { source, text: (start, end), .. } = self.all[node];
        let source = match source {
            Source::None => return None,
            Source::Record => self.record,
            Source::Resolved => &self.resolved,
        };
        Some(&source[start as usize..end as usize])
    }

    pub fn has_parts(&self, node: usize) -> bool {
        self.end(node) > node + 1
    }

    /// The nodes directly inside `node`.
    pub fn parts(&self, node: usize) -> impl Iterator<Item = usize> {
        let inside = move |part| (part < self.end(node)).then_some(part);
        std::iter::successors(inside(node + 1), move |&part| inside(self.end(part)))
    }

    /// The parts of `node`, each key once.
    pub fn firsts(&self, node: usize) -> impl Iterator<Item = usize> {
        self.parts(node).filter(|&part| !self.all[part].is_twin)
    }

    /// `first` and its later siblings of the same key.
    pub fn twins(&self, first: usize) -> impl Iterator<Item = usize> + Clone {
        let next = |&node: &usize| Some(self.all[node].twin as usize).filter(|&it| it > 0);
        std::iter::successors(Some(first), next)
    }
}
