//! The fields of an open row group. They take arrays apart into leaf columns, on all cores.

use std::{ops::Range, slice};

use arrow_array::{
    Array, ArrayRef, RecordBatch, cast::AsArray, downcast_dictionary_array, downcast_run_array,
};
use arrow_buffer::ArrowNativeType;
use bucketline_core::{Compression, Error, Result};
use bucketline_schema::{Lists, nulls_of};
use parquet::{
    basic::Repetition,
    schema::types::{SchemaDescriptor, Type},
};
use rayon::prelude::*;

use super::{column::Column, shape::Shape};

/// Fewer values than this are not worth a hand-over to other threads.
const PARALLEL_VALUES: usize = 32_768;
/// The rows that are taken apart at once, so that their levels stay in the cache.
const SLICE_ROWS: usize = 2048;
/// The values in the open pages of all columns together, and the limits for one.
const OPEN_VALUES: usize = 400_000;
const PAGE_VALUES: Range<usize> = 1024..16_384;

pub(super) struct Tree {
    fields: Vec<Node>,
    leaves: usize,
}

struct Node {
    is_optional: bool,
    content: Content,
}

enum Content {
    Leaf(Box<Column>),
    Fields(Vec<Node>),
    /// The items of a list, or the pairs of a map.
    Items(Box<Node>),
}

impl Tree {
    pub(super) fn new(layout: &SchemaDescriptor, codec: Compression, ratios: &[f64]) -> Self {
        let leaves = layout.num_columns();
        let page_values = (OPEN_VALUES / leaves.max(1)).clamp(PAGE_VALUES.start, PAGE_VALUES.end);
        let mut columns = layout.columns().iter().enumerate().map(|(index, leaf)| {
            Column::new(leaf.clone(), codec, page_values, ratios.get(index).copied())
        });
        let fields = layout.root_schema().get_fields().iter();
        Self { fields: fields.map(|field| Node::new(field, &mut columns)).collect(), leaves }
    }

    pub(super) fn write(&mut self, batch: &RecordBatch, rows: Range<usize>) -> Result<()> {
        each(&mut self.fields, rows.len() * self.leaves, |index, node| {
            let mut slices = rows.clone().step_by(SLICE_ROWS);
            let written = slices.try_for_each(|start| {
                let shape = Shape::of_rows(start..rows.end.min(start + SLICE_ROWS));
                node.write(batch.column(index), &shape)
            });
            written.map_err(|error| super::in_column(error, batch.schema_ref().field(index)))
        })
    }

    /// Closes the open pages, and gives the leaves in the order of the schema.
    pub(super) fn close(&mut self) -> Result<Vec<&mut Column>> {
        let mut columns = self.columns();
        let values = columns.iter().map(|column| column.open_values()).sum();
        each(&mut columns, values, |_, column| column.close())?;
        Ok(columns)
    }

    pub(super) fn columns(&mut self) -> Vec<&mut Column> {
        let mut columns = Vec::with_capacity(self.leaves);
        gather(&mut self.fields, &mut columns);
        columns
    }
}

fn gather<'a>(nodes: &'a mut [Node], columns: &mut Vec<&'a mut Column>) {
    for node in nodes {
        match &mut node.content {
            Content::Leaf(column) => columns.push(column),
            Content::Fields(fields) => gather(fields, columns),
            Content::Items(item) => gather(slice::from_mut(item), columns),
        }
    }
}

/// Works on each item, in parallel if they have enough `values` together.
fn each<T: Send>(
    items: &mut [T],
    values: usize,
    work: impl Fn(usize, &mut T) -> Result<()> + Sync,
) -> Result<()> {
    let work = |(index, item)| work(index, item);
    match values >= PARALLEL_VALUES {
        true => items.par_iter_mut().enumerate().with_max_len(1).try_for_each(work),
        false => items.iter_mut().enumerate().try_for_each(work),
    }
}

impl Node {
    fn new(field: &Type, columns: &mut impl Iterator<Item = Column>) -> Self {
        let is_repeated =
            |field: &Type| field.get_basic_info().repetition() == Repetition::REPEATED;
        let content = match field {
            Type::PrimitiveType { .. } => {
                Content::Leaf(columns.next().expect("each leaf has a column").into())
            }
            Type::GroupType { fields, .. } => match &fields[..] {
                [items] if is_repeated(items) => Content::Items(match items.get_fields() {
                    [item] => Self::new(item, columns).into(),
                    _ => Self::new(items, columns).into(),
                }),
                _ => Content::Fields(fields.iter().map(|it| Self::new(it, columns)).collect()),
            },
        };
        Self { is_optional: field.is_optional() && !is_repeated(field), content }
    }

    fn write(&mut self, array: &dyn Array, outer: &Shape) -> Result<()> {
        let mut shape = outer.within(self.is_optional);
        let array = present_values(array, &mut shape);
        if !self.is_optional && shape.rows.len() < outer.rows.len() {
            return Err(Error::data("a field that is not nullable holds a null"));
        }
        match &mut self.content {
            Content::Leaf(column) => column.write(array, &shape),
            Content::Fields(fields) => {
                let (arrays, values) = (array.as_struct().columns(), shape.entries * fields.len());
                each(fields, values, |index, field| field.write(&arrays[index], &shape))
            }
            Content::Items(item) => {
                let lists = Lists::of(array).expect("the layout is that of the batch");
                item.write(lists.items, &shape.items(|row| lists.span(row)))
            }
        }
    }
}

/// Narrows `shape` to what is not null, and follows keys and runs to the array with the values.
fn present_values<'a>(array: &'a dyn Array, shape: &mut Shape) -> &'a dyn Array {
    if let Some(nulls) = nulls_of(array) {
        shape.drop_nulls(nulls);
    }
    let values: &ArrayRef = downcast_dictionary_array! {
        array => {
            shape.redirect(|row| array.keys().value(row).as_usize());
            array.values()
        }
        _ => downcast_run_array! {
            array => {
                shape.redirect(|row| array.get_physical_index(row));
                array.values()
            }
            _ => return array,
        }
    };
    present_values(values, shape)
}
