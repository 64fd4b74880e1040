//! The keys that elements and attributes get.

use std::collections::HashMap;

use ahash::RandomState;
use bucketline_schema::XML_TEXT_KEY;

use super::{XmlOptions, is_named};

/// The key of the text of an element that also has attributes or children.
pub(super) const TEXT: usize = 0;

/// One name of an element or attribute.
pub(super) struct Key<'a> {
    /// As it is written.
    pub raw: &'a str,
    pub is_attribute: bool,
    pub name: String,
    /// The first key that has this `name`.
    pub first: usize,
    /// Whether it is a list even where it stands alone.
    pub is_list: bool,
}

/// The keys of one block, by number.
pub(super) struct Keys<'a> {
    options: &'a XmlOptions,
    pub all: Vec<Key<'a>>,
    by_raw: HashMap<(&'a str, bool), usize, RandomState>,
    by_name: HashMap<String, usize, RandomState>,
}

impl<'a> Keys<'a> {
    pub fn new(options: &'a XmlOptions) -> Self {
        let (by_raw, by_name) = Default::default();
        let mut keys = Self { options, all: Vec::new(), by_raw, by_name };
        keys.add("the text", false, XML_TEXT_KEY.into());
        keys
    }

    #[inline]
    pub fn find(&mut self, raw: &'a str, is_attribute: bool) -> usize {
        match self.by_raw.get(&(raw, is_attribute)) {
            Some(&key) => key,
            None => self.add(raw, is_attribute, self.name(raw, is_attribute)),
        }
    }

    fn name(&self, raw: &str, is_attribute: bool) -> String {
        let (prefix, name) = match self.options.keep_names {
            true => ("@", raw.into()),
            false => ("attr_", raw.replace([':', '-', '.'], "_")),
        };
        if is_attribute { format!("{prefix}{name}") } else { name }
    }

    fn add(&mut self, raw: &'a str, is_attribute: bool, name: String) -> usize {
        let key = self.all.len();
        let is_chosen = |it: &String| *it == name || is_named(raw.as_bytes(), it);
        let is_list = !is_attribute && self.options.arrays.iter().any(is_chosen);
        let first = *self.by_name.entry(name.clone()).or_insert(key);
        self.by_raw.insert((raw, is_attribute), key);
        self.all.push(Key { raw, is_attribute, name, first, is_list });
        key
    }
}
