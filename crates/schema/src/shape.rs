use bucketline_core::{Error, Result};
use indexmap::IndexMap;

use crate::{
    Column, Columns, Overrides, Seen,
    seen::{Clash, merge_fields},
};

/// The nested fields that one column may have in all. It bounds objects keyed by ids at many levels.
const MAX_NESTED_FIELDS: usize = 10_000;

/// What values some records held, column by column, in order of first appearance.
///
/// Merging the shapes of blocks in input order gives the same result wherever they were cut.
#[derive(Clone, Debug)]
pub struct Shape {
    columns: IndexMap<String, Seen>,
    max_columns: usize,
}

impl Default for Shape {
    fn default() -> Self {
        Self { columns: IndexMap::new(), max_columns: usize::MAX }
    }
}

impl Shape {
    /// A shape that refuses to grow past `max_columns`.
    pub fn new(
        columns: impl IntoIterator<Item = (String, Seen)>,
        max_columns: usize,
    ) -> Result<Self> {
        let mut shape = Self::default();
        shape.merge(Self { columns: columns.into_iter().collect(), max_columns })?;
        Ok(shape)
    }

    /// The error for input with more than `max_columns` columns.
    pub fn too_wide(max_columns: usize) -> Error {
        Error::data(format!("more than {max_columns} columns: raise --max-columns"))
    }

    /// Adds the records that came after these. Fails only when there are too many columns.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        self.max_columns = self.max_columns.min(other.max_columns);
        merge_fields(&mut self.columns, other.columns);
        self.columns.values_mut().for_each(|seen| seen.cap(MAX_NESTED_FIELDS));
        if self.columns.len() > self.max_columns {
            return Err(Self::too_wide(self.max_columns));
        }
        Ok(())
    }

    /// Picks each column's type. Fails if stored types clash and no override settles it.
    pub fn resolve(&self, overrides: &Overrides) -> Result<Columns> {
        let mut kinds = IndexMap::new();
        for name in overrides.declared().chain(self.columns.keys()) {
            let asked = overrides.kind(name);
            let kind = asked.cloned().map_or_else(|| self.columns[name].resolve(), Ok);
            let kind = kind.map_err(|Clash(types)| {
                Error::data(format!(
                    "column {name:?} holds {types}, which have no lossless common type: \
                     choose one with --type, such as --type {:?}",
                    format!("{name}=string")
                ))
            })?;
            kinds.insert(name, Column { name: name.clone(), kind, asked: asked.is_some() });
        }
        Ok(Columns::new(kinds.into_values().collect(), self.clone(), overrides.clone()))
    }
}
