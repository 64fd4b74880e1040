use bucketline_core::{Error, Result};
use indexmap::IndexMap;

use crate::{
    Column, Columns, Kind, OnDrift, Overrides, RESCUED, Rule, Seen,
    drift::add_rescued,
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
        let on_new = overrides.on_undeclared();
        let rescues = on_new == OnDrift::Rescue;
        let mut columns = self.extend(Vec::new(), overrides, on_new, rescues)?;
        if rescues {
            add_rescued(&mut columns, overrides)?;
        }
        Ok(Columns::new(columns, self.clone(), overrides.clone(), on_new))
    }

    /// Adds to `columns` those that were asked for, and any other that `on_new` lets in.
    pub(crate) fn extend(
        &self,
        columns: Vec<Column>,
        overrides: &Overrides,
        on_new: OnDrift,
        rescues: bool,
    ) -> Result<Vec<Column>> {
        let mut columns: IndexMap<_, _> =
            columns.into_iter().map(|it| (it.name.clone(), it)).collect();
        let seen = self.columns.keys().filter(|&name| !(rescues && name == RESCUED));
        for name in overrides.declared().chain(seen) {
            let (kind, rule) = match overrides.kind(name) {
                _ if columns.contains_key(name) => continue,
                Some(kind) => (kind.clone(), Rule::Asked),
                None if on_new == OnDrift::Evolve => (self.infer(name)?, Rule::Inferred),
                None => continue,
            };
            columns.insert(name.clone(), Column { name: name.clone(), kind, rule });
        }
        Ok(columns.into_values().collect())
    }

    fn infer(&self, name: &str) -> Result<Kind> {
        self.columns[name].resolve().map_err(|Clash(types)| {
            Error::data(format!(
                "column {name:?} holds {types}, which have no lossless common type: \
                 choose one with --type, such as --type {:?}",
                format!("{name}=string")
            ))
        })
    }

    /// Whether the column `name` would still be inferred as `kind` after the values of `more`.
    pub(crate) fn keeps(&self, name: &str, more: Seen, kind: &Kind) -> bool {
        let mut seen = self.columns.get(name).cloned().unwrap_or_default();
        seen.merge(more);
        seen.cap(MAX_NESTED_FIELDS);
        seen.resolve().is_ok_and(|found| found.settled() == kind.settled())
    }
}
