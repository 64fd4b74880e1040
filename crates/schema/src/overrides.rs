use bucketline_core::{Error, Result, read_lines};
use indexmap::IndexMap;

use crate::{Columns, Kind, OnDrift, spelling::parse_column};

/// The types that the user asked for. All other columns are inferred.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    kinds: IndexMap<String, Kind>,
    /// How many of the first `kinds` came from a schema file.
    declared: usize,
    on_drift: OnDrift,
}

impl Overrides {
    /// Reads a schema file: lines of `name: type`, blank lines, and comments that start with `#`.
    ///
    /// Its columns come first, in its order, whether or not the records have them.
    pub fn from_schema_text(text: &str) -> Result<Self> {
        let mut kinds = IndexMap::new();
        read_lines(text, |line| {
            let (name, kind) = parse_column(line)?;
            let twice = |_| Err(Error::config(format!("column {name:?} is named twice")));
            kinds.insert(name.clone(), kind).map_or(Ok(()), twice)
        })?;
        Ok(Self { declared: kinds.len(), kinds, on_drift: OnDrift::default() })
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

    /// Sets what [`Shape::resolve`](crate::Shape::resolve) does with columns that a schema file
    /// does not name. Without a schema file it has no effect.
    pub fn set_on_drift(&mut self, on_drift: OnDrift) {
        self.on_drift = on_drift;
    }

    /// The columns that were given a type but are in none of `all`, so were never met.
    pub fn unused<'a>(&self, all: impl IntoIterator<Item = &'a Columns>) -> Vec<&str> {
        let mut names: Vec<_> = self.iter().map(|(name, _)| name).collect();
        for column in all.into_iter().flat_map(Columns::as_slice) {
            names.retain(|&name| name != column.name);
        }
        names
    }

    /// Each column's name, and the type asked for it.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Kind)> {
        self.kinds.iter().map(|(name, kind)| (&**name, kind))
    }

    /// Whether every type is left to inference.
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// The type asked for the column `name`.
    pub fn kind(&self, name: &str) -> Option<&Kind> {
        self.kinds.get(name)
    }

    pub(crate) fn on_undeclared(&self) -> OnDrift {
        if self.declared > 0 { self.on_drift } else { OnDrift::Evolve }
    }

    pub(crate) fn declared(&self) -> impl Iterator<Item = &String> {
        self.kinds.keys().take(self.declared)
    }
}
