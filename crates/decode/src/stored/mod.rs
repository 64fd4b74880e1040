//! Records that come with their types, as an Arrow batch.

mod conform;
mod rows;
pub(crate) mod varint;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, new_null_array};
use arrow_schema::Schema;
use bucketline_core::Result;
use bucketline_schema::{Columns, Kind, OnDrift, Rule, Seen, Shape};
use conform::{conform, holds};
use rows::Rows;

use crate::{
    Decoded, Reject,
    block::{Origin, Records},
    table::{self, arrow_error},
};

pub(crate) struct StoredRecords {
    pub batch: RecordBatch,
    /// The batch's column names, made distinct.
    pub names: Arc<[String]>,
    pub rows_before: u64,
}

/// One column of the file, in the plain layout of its kind.
struct Stored<'a> {
    name: &'a str,
    kind: Kind,
    array: ArrayRef,
}

impl Stored<'_> {
    fn seen(&self) -> Seen {
        Seen::stored(&self.kind, &self.array)
    }
}

impl StoredRecords {
    fn stored(&self) -> Result<Vec<Stored<'_>>> {
        let columns = self.batch.schema_ref().fields().iter().zip(self.batch.columns());
        let columns = columns.zip(&*self.names).map(|((field, array), name)| {
            let kind = Kind::of(field);
            Ok(Stored {
                name,
                array: conform(array, &kind.data_type()).map_err(arrow_error)?,
                kind,
            })
        });
        columns.collect()
    }

    fn without(&self, array: &ArrayRef, rejects: &[Reject]) -> Result<ArrayRef> {
        if rejects.is_empty() {
            return Ok(array.clone());
        }
        let mut kept = vec![true; array.len()];
        rejects.iter().for_each(|it| kept[(it.line - 1 - self.rows_before) as usize] = false);
        arrow_select::filter::filter(array, &BooleanArray::from(kept)).map_err(arrow_error)
    }
}

impl Records for StoredRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        let own = self.stored()?.into_iter().map(|it| (it.name.to_owned(), it.seen()));
        let constants = origin.constants.iter().filter(|(name, _)| !self.names.contains(name));
        let constants = constants.map(|(name, cell)| {
            let mut seen = Seen::default();
            cell.iter().for_each(|cell| seen.see_cell(cell));
            (name.clone(), seen)
        });
        Shape::new(own.chain(constants), origin.limits.max_columns)
    }

    /// Arrays whose type their column holds are taken whole. The others go value by value.
    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        let (stored, count) = (self.stored()?, self.batch.num_rows());
        let mut left: HashMap<_, _> = stored.iter().map(|it| (it.name, it)).collect();
        let mut ready = Vec::new();
        for column in columns.as_slice() {
            let (name, data_type) = (&*column.name, column.kind.data_type());
            ready.push(match (left.get(name).copied(), column.rule) {
                (None, _) if origin.constants.iter().any(|it| it.0 == name) => None,
                (None, _) => Some(new_null_array(&data_type, count)),
                (Some(it), Rule::Inferred) if !columns.admits(column, it.seen()) => {
                    return Ok(Decoded::Misfit);
                }
                (Some(it), Rule::Asked | Rule::Published) if !holds(&column.kind, &it.kind) => None,
                (Some(it), _) => {
                    left.remove(name);
                    let in_column =
                        |error| arrow_error(error).context(format_args!("column {name:?}"));
                    Some(conform(&it.array, &data_type).map_err(in_column)?)
                }
            });
        }
        let schema = columns.arrow();
        let is_new = |name: &&str| schema.index_of(name).is_err();
        let is_wanted = |name: &&str| {
            columns.on_drift() == OnDrift::Evolve || columns.overrides().kind(name).is_some()
        };
        if left.keys().any(|name| is_wanted(name) && is_new(name)) {
            return Ok(Decoded::Misfit);
        }
        let parsed: Vec<_> = stored.iter().filter(|it| left.contains_key(it.name)).collect();
        let (all, asked) = (&stored[..], columns.overrides());
        let rows = Rows { records: self, all, parsed: &parsed, asked, range: 0..count };
        table::decode_beside(&rows, origin, columns, &ready, |it, rejects| {
            self.without(it, rejects)
        })
    }
}

/// Why a file's schema is refused.
pub(crate) fn too_deep(limit: usize) -> String {
    format!("a column nests more than {limit} deep: raise --max-depth")
}

pub(crate) fn column_names(schema: &Schema) -> Arc<[String]> {
    distinct(&Vec::from_iter(schema.fields().iter().map(|field| field.name())))
}

/// A file's column names. They stay as they are, even an empty one, unless two are the same.
pub(crate) fn distinct(names: &[&String]) -> Arc<[String]> {
    if names.iter().collect::<HashSet<_>>().len() < names.len() {
        return table::unique_names(names).into();
    }
    names.iter().map(|&name| name.clone()).collect()
}
