use bucketline_decode::Options;

use crate::Download;

/// How objects are fetched and decoded.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Formats, parser options and limits.
    pub decode: Options,
    /// Gives JSON records as checked text rather than as columns, unless types were asked for.
    pub pass_json: bool,
    /// Adds the columns `_source_uri` and `_source_generation` to each record that lacks them.
    pub source_columns: bool,
    /// The bytes of each resource from which its first types are inferred: 4 MiB by default.
    pub sample: usize,
    /// Copies large objects to disk first, rather than streaming them.
    pub download: Option<Download>,
    /// Works out the checksum of objects whose store lists none.
    pub checksums: bool,
    /// The bytes that the whole process may use: 512 MiB by default. Reading ahead takes a part.
    pub memory: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let decode = Options::default();
        Self {
            decode,
            pass_json: false,
            source_columns: false,
            sample: 4 << 20,
            download: None,
            checksums: false,
            memory: 512 << 20,
        }
    }
}
