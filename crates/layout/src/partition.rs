use bucketline_core::{Error, Result};
use jiff::Timestamp;
use percent_encoding::percent_encode_byte;

use crate::{
    Context, Template, Values, Variable,
    hidden::{MARKS, folder_problem},
    hive, stable_hash,
};

/// The longest folder name that file systems take.
const FOLDER_BYTES: usize = 255;
/// What a partition may use of the 1,024 bytes of an object's name.
const PATH_BYTES: usize = 700;
/// The `~` and the hash that end a shortened name.
const HASH_BYTES: usize = 17;

/// A template for the folders between a resource and its objects.
///
/// Whatever the record holds, it renders to the same number of folders, none of them hidden.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition(Template);

impl Partition {
    /// Parses and checks `text`. A trailing slash is dropped, and empty text means no folder.
    pub fn parse(text: &str) -> Result<Self> {
        let template = Template::parse(text.strip_suffix('/').unwrap_or(text))?;
        template.allow(&[Variable::Time, Variable::Resource, Variable::Run, Variable::Record])?;
        // With harmless values, any fault is in the template's own text.
        let sample = Context {
            resource: "x",
            run: "x",
            record: &|_| Some("x/x.x".into()),
            ..Context::at(Timestamp::constant(0, 123_456_789))
        };
        match folder_problem(&template.render(&sample, Values::Escaped)?) {
            Some(problem) if !text.is_empty() => {
                Err(Error::config(format!("{text:?} cannot be a partition: {problem}")))
            }
            _ => Ok(Self(template)),
        }
    }

    /// The template, to ask which variables it uses.
    pub fn template(&self) -> &Template {
        &self.0
    }

    /// The folders for `context`, with no slash at either end.
    pub fn render(&self, context: &Context<'_>) -> Result<String> {
        if self.0.to_string().is_empty() {
            return Ok(String::new());
        }
        let path = self.0.render(context, Values::Escaped)?;
        Ok(path.split('/').map(visible).collect::<Vec<_>>().join("/"))
    }
}

/// A value that opens a folder name must not empty it or hide it.
fn visible(folder: &str) -> String {
    let folder = if folder.is_empty() { hive::NULL } else { folder };
    match folder.strip_prefix(MARKS) {
        Some(rest) => format!("{}{rest}", percent_encode_byte(folder.as_bytes()[0])),
        None => folder.into(),
    }
}

/// Cuts the folders of `path` that are too long for a name, and ends each in a hash of all of it.
pub fn fit_folders(path: &str) -> String {
    let folders = || path.split('/');
    let length: usize = folders().map(|folder| folder.len().min(FOLDER_BYTES)).sum();
    let limit = match length <= PATH_BYTES {
        true => FOLDER_BYTES,
        false => (PATH_BYTES / folders().count()).max(2 * HASH_BYTES),
    };
    folders().map(|folder| shorten(folder, limit)).collect::<Vec<_>>().join("/")
}

fn shorten(folder: &str, limit: usize) -> String {
    if folder.len() <= limit {
        return folder.into();
    }
    let start = &folder[..folder.floor_char_boundary(limit - HASH_BYTES)];
    let cut_escape = start.rfind('%').filter(|at| at + 3 > start.len());
    format!("{}~{:016x}", &start[..cut_escape.unwrap_or(start.len())], stable_hash(folder))
}
