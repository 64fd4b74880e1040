//! Character data as it is meant: references resolved, and line ends normalized.

use std::collections::HashMap;

use super::tokens::{declarations, name_length, quoted};

/// How deep entities may refer to entities.
const MAX_NESTING: usize = 8;

/// The entities that a document declares. One without text is external.
#[derive(Clone, Default)]
pub(super) struct Entities(HashMap<String, Option<String>>);

/// Where character data stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Text,
    Attribute,
    Cdata,
}

impl Place {
    /// Whether `byte` stands for something other than itself.
    #[inline]
    pub fn is_special(self, byte: u8) -> bool {
        (byte == b'\r')
            | ((byte == b'&') & (self != Self::Cdata))
            | (((byte == b'\n') | (byte == b'\t')) & (self == Self::Attribute))
    }
}

impl Entities {
    pub fn of_doctype(doctype: &[u8]) -> Self {
        let mut entities = HashMap::new();
        declarations(doctype, |declaration| {
            let text = str::from_utf8(declaration).unwrap_or_default();
            if let Some(text) = text.strip_prefix("<!ENTITY").map(str::trim_ascii_start) {
                let (name, rest) = text.split_at(name_length(text.as_bytes()));
                entities.entry(name.into()).or_insert(quoted(rest).map(|(value, _)| value.into()));
            }
        });
        Self(entities)
    }

    /// Appends what `raw` stands for. The text of declared entities is paid for from `budget`.
    pub fn expand(
        &self,
        raw: &str,
        place: Place,
        budget: &mut usize,
        out: &mut String,
    ) -> Result<(), String> {
        Expansion { entities: self, place, budget, out }.text(raw, 0)
    }
}

struct Expansion<'a> {
    entities: &'a Entities,
    place: Place,
    budget: &'a mut usize,
    out: &'a mut String,
}

impl Expansion<'_> {
    fn text(&mut self, mut raw: &str, depth: usize) -> Result<(), String> {
        while let Some(at) = raw.bytes().position(|byte| self.place.is_special(byte)) {
            self.out.push_str(&raw[..at]);
            let rest = &raw[at + 1..];
            raw = match raw.as_bytes()[at] {
                b'&' => self.reference(rest, depth)?,
                b'\r' if rest.starts_with('\n') => rest,
                _ => {
                    self.out.push(if self.place == Place::Attribute { ' ' } else { '\n' });
                    rest
                }
            };
        }
        self.out.push_str(raw);
        Ok(())
    }

    /// Resolves the reference whose `&` came before `text`. Gives what follows it.
    fn reference<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        let hash = usize::from(text.starts_with('#'));
        let (name, rest) = text.split_at(hash + name_length(&text.as_bytes()[hash..]));
        let rest = rest.strip_prefix(';').filter(|_| !name.is_empty());
        let rest = rest.ok_or("an & that starts no reference must be written &amp;")?;
        match character(name) {
            Some(letter) => self.out.push(letter),
            None => self.declared(name, depth)?,
        }
        Ok(rest)
    }

    fn declared(&mut self, name: &str, depth: usize) -> Result<(), String> {
        let problem = match self.entities.0.get(name) {
            None => "is not a character or a declared entity",
            Some(None) => "is an external entity, and those are never loaded",
            Some(Some(text)) if depth >= MAX_NESTING || text.len() >= *self.budget => {
                "expands too far"
            }
            Some(Some(text)) if text.contains('<') => "holds markup, which is not supported",
            Some(Some(text)) => {
                *self.budget -= text.len() + 1;
                return self.text(text, depth + 1);
            }
        };
        Err(format!("&{}; {problem}", &name[..name.floor_char_boundary(40)]))
    }
}

fn character(name: &str) -> Option<char> {
    let code = match name {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        "apos" => return Some('\''),
        _ if let Some(digits) = name.strip_prefix("#x") => u32::from_str_radix(digits, 16),
        _ => name.strip_prefix('#')?.parse(),
    };
    char::from_u32(code.ok()?)
}
