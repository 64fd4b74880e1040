use bucketline_core::{Error, Result};
use indexmap::IndexMap;

use crate::{Kind, spelling::parse_column};

/// The types that the user asked for. All other columns are inferred.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    kinds: IndexMap<String, Kind>,
    /// How many of the first `kinds` came from a schema file.
    declared: usize,
}

impl Overrides {
    /// Reads a schema file: lines of `name: type`, blank lines, and comments that start with `#`.
    ///
    /// Its columns come first, in its order, whether or not the records have them.
    pub fn from_schema_text(text: &str) -> Result<Self> {
        let mut kinds = IndexMap::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate()
        {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let at_line = |error: Error| error.context(format_args!("line {}", index + 1));
            let (name, kind) = parse_column(line).map_err(at_line)?;
            if kinds.insert(name.clone(), kind).is_some() {
                return Err(at_line(Error::config(format!("column {name:?} is named twice"))));
            }
        }
        Ok(Self { declared: kinds.len(), kinds })
    }

    /// Reads `COLUMN=TYPE`. It applies if the records or the schema file have that column.
    pub fn set_type(&mut self, setting: &str) -> Result<()> {
        let mut problem = Error::config("expected COLUMN=TYPE");
        for (at, _) in setting.match_indices('=') {
            match setting[at + 1..].parse() {
                Ok(kind) => {
                    self.kinds.insert(setting[..at].to_owned(), kind);
                    return Ok(());
                }
                Err(error) => problem = error,
            }
        }
        Err(problem.context(format_args!("--type {setting}")))
    }

    /// Whether every type is left to inference.
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// The type asked for the column `name`.
    pub fn kind(&self, name: &str) -> Option<&Kind> {
        self.kinds.get(name)
    }

    pub(crate) fn declared(&self) -> impl Iterator<Item = &String> {
        self.kinds.keys().take(self.declared)
    }
}
