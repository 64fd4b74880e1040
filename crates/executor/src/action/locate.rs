//! Templates in which a record says where an object is.

use bucketline_core::Result;
use bucketline_layout::{Context, Template, Values};
use jiff::Timestamp;

use crate::Record;

impl Record {
    /// The location that `template` spells for this record. One that opens with the record's
    /// `bucket` needs no `gs://`.
    pub fn locate(&self, template: &Template, time: Timestamp) -> Result<String> {
        let context = Context { record: &|path| self.field(path), ..Context::at(time) };
        let rest = template.render(&context, Values::Literal)?;
        Ok(format!("{}{rest}", root_in_record(template).unwrap_or_default()))
    }
}

/// The root of a template that opens with a record's `bucket` or `uri`. It is found by rendering
/// with marks that no user's text holds.
pub(super) fn root_in_record(template: &Template) -> Option<&'static str> {
    let mark = |path: &[String]| path.last().map(|field| format!("\0{field}/-"));
    let context = Context { record: &mark, ..Context::at(Timestamp::UNIX_EPOCH) };
    match template.render(&context, Values::Literal).ok()? {
        text if text.starts_with("\0bucket/-/") => Some("gs://"),
        text if text.starts_with("\0uri/") => Some(""),
        _ => None,
    }
}
