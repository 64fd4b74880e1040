//! Where parsers put values. Each parser is written once against [`Column`], and runs with
//! [`Observer`]s to learn types or with [`Builder`]s to fill Arrow buffers.

mod builder;
mod fields;
mod names;
mod observer;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use bucketline_core::{Error, Result};
use bucketline_schema::{Class, Columns, Kind, Number, Shape, parse_bool};
pub(crate) use builder::Builder;
pub(crate) use fields::Fields;
pub(crate) use names::unique_names;
pub(crate) use observer::Observer;

use crate::{
    Decoded,
    block::Origin,
    text::{Cursor, quote},
};

/// The result of reading one value or record.
pub(crate) type Step<T = ()> = Result<T, Stop>;

/// Why reading stopped.
pub(crate) enum Stop {
    /// The value is valid, but the column cannot take it.
    Misfit,
    /// The input is wrong. Boxed, so that a `Step` fits in registers.
    Invalid(Box<Error>),
}

impl Stop {
    #[cold]
    pub fn invalid(cause: impl Into<String>) -> Self {
        Error::data(cause).into()
    }

    /// Makes an error of a misfit in a column whose type the user `asked` for.
    #[cold]
    pub fn unfit(self, name: &str, asked: Option<&Kind>, value: &str) -> Self {
        const SHOWN: usize = 80;
        let (Self::Misfit, Some(kind)) = (&self, asked) else { return self };
        let shown = &value[..value.floor_char_boundary(SHOWN)];
        let more = if shown.len() < value.len() { "..." } else { "" };
        let shown = shown.replace(char::is_control, " ");
        Self::invalid(format!("column {name:?}: {shown}{more} does not fit the type {kind}"))
    }

    /// Rewrites the error, if it is one.
    pub fn map(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Misfit => self,
            Self::Invalid(error) => change(*error).into(),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Invalid(error.into())
    }
}

/// Takes the values of one column, or of one part of it.
pub(crate) trait Column: Sized {
    /// A column for a name not met before, if there can be one.
    fn create() -> Option<Self>;

    /// Takes the JSON value at `cursor`, which is inside `depth` lists and objects.
    fn json(&mut self, cursor: &mut Cursor, depth: usize) -> Step;

    /// Takes a run of cells. On a misfit, gives its place in the run.
    fn cells(&mut self, cells: impl Cells) -> Result<(), usize>;

    fn nulls(&mut self, count: usize);

    /// The type, if the user chose it.
    fn asked(&self) -> Option<&Kind>;
}

/// One column's values in consecutive rows: text that has no type of its own, or null.
pub(crate) trait Cells: Copy {
    fn count(&self) -> usize;

    fn get(&self, at: usize) -> Option<&str>;

    /// Bytes that start with the cell, and its length. The bytes after it allow wider reads.
    fn bytes(&self, at: usize) -> Option<(&[u8], usize)> {
        self.get(at).map(|cell| (cell.as_bytes(), cell.len()))
    }

    #[inline(always)]
    fn number(&self, at: usize) -> Option<Number<'_>> {
        let (source, length) = self.bytes(at)?;
        Number::from_cell_in(source, length)
    }
}

/// One cell, so many times.
#[derive(Clone, Copy)]
pub(crate) struct Repeated<'a>(pub Option<&'a str>, pub usize);

impl Cells for Repeated<'_> {
    fn count(&self) -> usize {
        self.1
    }

    fn get(&self, _: usize) -> Option<&str> {
        self.0
    }
}

/// Records that can be read into columns of either sort.
pub(crate) trait Parse {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step;
}

/// The top-level columns of a block.
pub(crate) struct Table<'a, C> {
    pub fields: Fields<C>,
    constants: &'a [(String, Option<String>)],
    /// The constants' columns. They are looked up after the first record, so as to follow its own.
    constant_columns: Vec<usize>,
}

impl<'a, C: Column> Table<'a, C> {
    fn new(origin: &'a Origin, fields: Fields<C>) -> Self {
        Self { fields, constants: &origin.constants, constant_columns: Vec::new() }
    }

    /// Adds the constants that the last `count` records lack, and moves on to the next.
    #[inline(always)]
    pub fn end_records(&mut self, count: usize) -> Step {
        if !self.constants.is_empty() {
            self.add_constants(count)?;
        }
        self.fields.end_rows(count);
        Ok(())
    }

    fn add_constants(&mut self, count: usize) -> Step {
        for (at, (name, cell)) in self.constants.iter().enumerate() {
            if at == self.constant_columns.len() {
                self.constant_columns.push(self.fields.index(name)?);
            }
            let index = self.constant_columns[at];
            if !self.fields.is_filled(index) {
                let cells = Repeated(cell.as_deref(), count);
                self.fields.cells(index, cells).map_err(|(_, stop)| stop)?;
            }
        }
        Ok(())
    }
}

pub(crate) fn observe(records: &impl Parse, origin: &Origin) -> Result<Shape> {
    let limit = origin.limits.max_columns;
    let mut table = Table::new(origin, Fields::<Observer>::new([], limit));
    match records.parse(origin, &mut table) {
        Ok(()) => Shape::new(table.fields.finish().map(|(name, it)| (name, it.finish())), limit),
        // Observers take any value, so only the number of columns can be a misfit.
        Err(Stop::Misfit) => Err(Shape::too_wide(limit)),
        Err(Stop::Invalid(error)) => Err(*error),
    }
}

pub(crate) fn decode(records: &impl Parse, origin: &Origin, columns: &Columns) -> Result<Decoded> {
    let builders =
        columns.as_slice().iter().map(|it| (&*it.name, Builder::new(&it.kind, it.asked)));
    let mut table = Table::new(origin, Fields::new(builders, 0));
    let parsed = records.parse(origin, &mut table);
    let rows = table.fields.rows();
    let arrays =
        parsed.and_then(|()| table.fields.finish().map(|(_, it)| Ok(it.finish()?)).collect());
    outcome(columns, arrays, rows)
}

/// Makes a batch of `arrays`. It keeps its number of rows even without columns.
pub(crate) fn outcome(
    columns: &Columns,
    arrays: Step<Vec<ArrayRef>>,
    rows: usize,
) -> Result<Decoded> {
    let arrays = match arrays {
        Ok(arrays) => arrays,
        Err(Stop::Misfit) => return Ok(Decoded::Misfit),
        Err(Stop::Invalid(error)) => return Err(*error),
    };
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    let batch = RecordBatch::try_new_with_options(columns.arrow(), arrays, &options);
    Ok(Decoded::Chunk(batch.map_err(arrow_error)?.into()))
}

pub(crate) fn arrow_error(error: arrow_schema::ArrowError) -> Error {
    Error::data(error.to_string())
}

/// The JSON value that an untyped cell stands for.
pub(crate) fn cell_to_json(cell: &str) -> String {
    match parse_bool(cell) {
        Some(value) => value.to_string(),
        None if Class::of_cell(cell) == Class::Number => cell.to_owned(),
        None => quote(cell),
    }
}
