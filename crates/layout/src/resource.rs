use bucketline_core::{Error, Result};
use jiff::Timestamp;

use crate::{
    Context, Template, Values, Variable,
    hidden::{MARKS, folder_problem},
};

/// Jobs store the resources that these give, so they stay as they are when a decoder is added.
const CODECS: &[&str] = &["gz", "gzip", "zst", "zstd", "bz2", "snappy"];
const FORMATS: &[&str] =
    &["csv", "tsv", "psv", "json", "jsonl", "ndjson", "parquet", "pq", "avro", "xml", "txt", "log"];

/// Refuses a resource name whose objects would leave the prefix or be hidden from readers.
/// A `/` in it makes nested folders.
pub fn check_resource(name: &str) -> Result<()> {
    match folder_problem(name) {
        Some(problem) => Err(Error::config(format!("{name:?} cannot be a resource: {problem}"))),
        None => Ok(()),
    }
}

/// The resource that `template` gives the records of `source`. It may draw only on that name.
pub fn resource_from(template: &Template, source: &str) -> Result<String> {
    template.allow(&[Variable::Source])?;
    let context = Context { source, ..Context::at(Timestamp::UNIX_EPOCH) };
    let resource = template.render(&context, Values::Escaped)?;
    check_resource(&resource).map(|()| resource)
}

/// The default resource of a source: an object's name without its format and compression
/// extensions, or the last folder of a name that ends in `/`.
///
/// The result always passes [`check_resource`], and never reads as a `key=value` folder. It is
/// `data` where the source gives no usable name.
pub fn resource_of(source: &str) -> String {
    let mut name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if !source.ends_with('/') {
        // The codec can stand on either side: `a.csv.gz`, `a.snappy.parquet`.
        name = [CODECS, FORMATS, CODECS].into_iter().fold(name, strip_extension);
    }
    match name.replace(|c: char| c.is_control() || c == '=', "_").trim_start_matches(MARKS) {
        "" => "data".into(),
        safe => safe.into(),
    }
}

fn strip_extension<'a>(name: &'a str, known: &[&str]) -> &'a str {
    let is_known = |extension: &str| known.iter().any(|k| k.eq_ignore_ascii_case(extension));
    name.rsplit_once('.')
        .filter(|(_, extension)| is_known(extension))
        .map_or(name, |(stem, _)| stem)
}
