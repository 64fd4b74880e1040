//! XML, an element to a record. The framer finds the records, and any thread parses them.

mod entities;
mod framer;
mod keys;
mod nodes;
mod records;
mod tokens;
mod tree;
mod values;

use std::str::FromStr;

use bucketline_core::{Error, Position, Result};
use framer::XmlFramer;
use records::XmlRecords;

use crate::{
    block::Blocks,
    text::{self, Stream},
};

/// Options for XML. A name without a namespace prefix also matches that name with any prefix.
#[derive(Clone, Debug, Default)]
pub struct XmlOptions {
    /// The elements that are records: `order` at any depth, `orders/order` inside that parent, or
    /// `/shop/order` from the root. By default, the children of the root.
    pub record: Option<String>,
    /// The elements that are lists even if they never repeat.
    pub arrays: Vec<String>,
    /// The only columns. By default each attribute and child of a record is one.
    pub columns: Vec<XmlColumn>,
    /// Leaves attributes out.
    pub no_attributes: bool,
    /// Keeps `:`, `-` and `.` in keys, and marks attributes with `@` rather than `attr_`.
    pub keep_names: bool,
}

/// A column and its path inside the record: `city=address/city`, or just `address/@zip`.
#[derive(Clone, Debug)]
pub struct XmlColumn {
    name: String,
    steps: Vec<String>,
}

impl FromStr for XmlColumn {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, path) = match text.split_once('=') {
            Some((name, path)) => (name.into(), path),
            None => (text.replace('@', "attr_").replace(['/', ':', '-', '.'], "_"), text),
        };
        let steps: Vec<_> = path.split('/').map(String::from).collect();
        if name.is_empty() || steps.iter().any(String::is_empty) {
            return Err(Error::config(
                "expected a path inside the record, such as city=address/city",
            ));
        }
        Ok(Self { name, steps })
    }
}

pub(crate) fn open(mut stream: Stream, options: &XmlOptions, from: Position) -> Result<Blocks> {
    let mut names = std::collections::HashSet::new();
    if let Some(XmlColumn { name, .. }) = options.columns.iter().find(|it| !names.insert(&it.name))
    {
        return Err(Error::config(format!("--xml-column names {name:?} twice")));
    }
    stream.skip_bom()?;
    let framer = XmlFramer::new(options, stream.origin().limits.max_depth);
    Ok(text::blocks(stream, framer, from))
}

/// Whether the user means `name` by `wanted`.
fn is_named(name: &[u8], wanted: &str) -> bool {
    name.strip_suffix(wanted.as_bytes()).is_some_and(|prefix| matches!(prefix, [] | [.., b':']))
}

const STRAY_BRACKET: &str = "a < that starts no tag must be written &lt;";

fn misplaced(name: &str) -> String {
    format!("</{}> does not close the element that is open", &name[..name.floor_char_boundary(40)])
}

fn too_deep(limit: usize) -> String {
    format!("elements nest more than {limit} deep: raise --max-depth")
}
