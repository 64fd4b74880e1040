//! Finds the record elements of a document.

use std::{ops::Range, sync::Arc};

use bucketline_core::Crc32c;
use memchr::memchr;

use super::{
    XmlOptions, XmlRecords,
    entities::Entities,
    tokens::{Markup, markup},
};
use crate::text::{Framer, Text};

/// Follows the elements around records. Inside one it looks only for its end, so that a record
/// with wrong tags leaves the others whole.
pub(super) struct XmlFramer {
    options: Arc<XmlOptions>,
    max_depth: usize,
    entities: Arc<Entities>,
    scanned: usize,
    /// The elements that are open around records.
    path: Vec<Vec<u8>>,
    record: Option<Open>,
    /// The name of the last record.
    name: Vec<u8>,
    found: Vec<Range<usize>>,
    /// What makes the rest of the document unreadable, from `scanned` on.
    fault: Option<String>,
    /// Whether the bytes end inside markup.
    is_torn: bool,
    /// The elements that were neither records nor roots.
    passed_over: u64,
}

/// A record whose end has not come.
struct Open {
    start: usize,
    /// The open elements that have its name.
    depth: usize,
}

impl XmlFramer {
    pub fn new(options: &XmlOptions, max_depth: usize) -> Self {
        Self {
            options: Arc::new(options.clone()),
            max_depth,
            entities: Arc::default(),
            scanned: 0,
            path: Vec::new(),
            record: None,
            name: Vec::new(),
            found: Vec::new(),
            fault: None,
            is_torn: false,
            passed_over: 0,
        }
    }

    /// Scans the open record, up to its end or that of `bytes`. Says whether it ended.
    fn scan_record(&mut self, bytes: &[u8], mut record: Open) -> bool {
        let first = self.name[0];
        while record.depth > 0 {
            let Some(at) = memchr(b'<', &bytes[self.scanned..]).map(|at| self.scanned + at) else {
                self.scanned = bytes.len();
                break;
            };
            self.scanned = at + 1;
            let matters = match bytes[at + 1..] {
                [b'/', letter, ..] => letter == first,
                [] | [b'!' | b'?' | b'/', ..] => true,
                [letter, ..] => letter == first,
            };
            if matters {
                let Some((token, length)) = markup(&bytes[at..]) else {
                    self.scanned = at;
                    break;
                };
                match token {
                    Markup::Open { name, is_empty: false, .. } if name == self.name => {
                        record.depth += 1
                    }
                    Markup::Close(name) if name == self.name => record.depth -= 1,
                    _ => {}
                }
                self.scanned = at + length;
            }
        }
        if record.depth == 0 {
            self.found.push(record.start..self.scanned);
        }
        self.record = (record.depth > 0).then_some(record);
        self.record.is_none()
    }

    /// Scans up to the end of the next markup outside records. Says whether there was any.
    fn scan_between(&mut self, bytes: &[u8]) -> Result<bool, String> {
        let rest = &bytes[self.scanned..];
        let text = &rest[..memchr(b'<', rest).unwrap_or(rest.len())];
        if self.path.is_empty() && !text.trim_ascii().is_empty() {
            self.scanned += text.len() - text.trim_ascii_start().len();
            return Err("text stands outside any element: check --from".into());
        }
        self.scanned += text.len();
        let (start, rest) = (self.scanned, &rest[text.len()..]);
        let token = markup(rest);
        self.is_torn = token.is_none() && !rest.is_empty();
        let Some((token, length)) = token else { return Ok(false) };
        match token {
            Markup::Open { name: [], .. } => return Err(super::STRAY_BRACKET.into()),
            Markup::Open { name, is_empty, .. } => self.open(name, is_empty, start)?,
            Markup::Close(name) if self.path.last().is_some_and(|open| open == name) => {
                self.path.pop();
            }
            Markup::Close(name) => return Err(super::misplaced(&String::from_utf8_lossy(name))),
            Markup::Doctype if !self.path.is_empty() || !self.name.is_empty() => {
                return Err("a DOCTYPE must come before the first element".into());
            }
            Markup::Doctype => self.entities = Entities::of_doctype(&rest[..length]).into(),
            Markup::Cdata(_) | Markup::Remark => {}
        }
        self.scanned += length;
        Ok(true)
    }

    fn open(&mut self, name: &[u8], is_empty: bool, start: usize) -> Result<(), String> {
        if self.is_record(name) {
            name.clone_into(&mut self.name);
            self.record = Some(Open { start, depth: usize::from(!is_empty) });
            return Ok(());
        } else if self.path.len() >= self.max_depth {
            return Err(super::too_deep(self.max_depth));
        }
        self.passed_over += u64::from(!self.path.is_empty());
        self.path.extend((!is_empty).then(|| name.to_vec()));
        Ok(())
    }

    /// Takes note that the first `length` bytes are gone.
    fn shift(&mut self, length: usize) {
        self.scanned = self.scanned.saturating_sub(length);
        if let Some(record) = &mut self.record {
            record.start = record.start.saturating_sub(length);
        }
    }

    fn is_record(&self, name: &[u8]) -> bool {
        let Some(wanted) = &self.options.record else { return self.path.len() == 1 };
        let mut open = [name].into_iter().chain(self.path.iter().rev().map(Vec::as_slice));
        // The empty step before a leading slash stands for the document.
        wanted
            .rsplit('/')
            .all(|step| open.next().map_or(step.is_empty(), |it| super::is_named(it, step)))
    }
}

impl Framer for XmlFramer {
    type Records = XmlRecords;

    fn cut(&mut self, bytes: &[u8]) -> usize {
        let mut cut = 0;
        while self.fault.is_none() && self.scanned <= bytes.len() {
            let went_on = match self.record.take() {
                Some(record) => Ok(self.scan_record(bytes, record)),
                None => self.scan_between(bytes),
            };
            match went_on {
                Ok(true) => cut = self.record.as_ref().map_or(self.scanned, |it| it.start),
                Ok(false) => return cut,
                Err(cause) => self.fault = Some(cause),
            }
        }
        // The records before a fault make a block of their own.
        if cut > 0 { cut } else { bytes.len() }
    }

    fn records(&mut self, text: Text) -> XmlRecords {
        let length = text.bytes.len();
        let fault =
            self.fault.clone().filter(|_| self.scanned < length).map(|it| (self.scanned, it));
        self.shift(length);
        let (options, entities) = (self.options.clone(), self.entities.clone());
        XmlRecords { text, ranges: std::mem::take(&mut self.found), fault, options, entities }
    }

    fn forget(&mut self, length: usize) -> bool {
        let can_go_on = self.record.is_some() && self.scanned >= length;
        self.shift(length);
        can_go_on
    }

    fn nesting(&self) -> u32 {
        Crc32c::of(&self.path.join(&b'/')).0
    }

    fn unfinished(&self) -> Option<&'static str> {
        if self.fault.is_some() {
            None
        } else if self.is_torn || self.record.is_some() || !self.path.is_empty() {
            Some("the XML ends inside an element: it is truncated, or a closing tag is missing")
        } else {
            let none_matched = self.name.is_empty() && self.passed_over > 1;
            none_matched.then_some("no element matches --xml-record")
        }
    }
}
