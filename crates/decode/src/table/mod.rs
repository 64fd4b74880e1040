//! Where parsers put values. Each parser is written once against [`Column`], and runs with
//! [`Observer`]s to learn types or with [`Builder`]s to fill Arrow buffers.

mod builder;
mod cells;
mod fields;
mod names;
mod observer;
mod rescue;
mod run;
mod short;
mod sieve;

use std::ops::Range;

use bucketline_core::{Error, Result};
use bucketline_schema::{Kind, Number, Rule, parse_bool};
pub(crate) use builder::Builder;
pub(crate) use cells::{Cells, NullWords, Span, Spelling};
pub(crate) use fields::Fields;
pub(crate) use names::unique_names;
pub(crate) use observer::Observer;
pub(crate) use run::{decode, decode_beside, observe};
pub(crate) use sieve::{Halves, Piece, sift};

use crate::{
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

/// Takes the values of one column, or of one part of it, in the order of their rows. A row that
/// gets none is null.
pub(crate) trait Column: Sized {
    /// May take the JSON value that `rest` starts with, if that is quick, and give its length.
    #[inline(always)]
    fn plain_json(&mut self, _row: usize, _rest: &[u8]) -> Option<usize> {
        None
    }

    /// Takes the JSON value at `cursor`, which is inside `depth` lists and objects.
    fn json(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step;

    /// Takes text that has no type of its own.
    fn cell(&mut self, row: usize, cell: &str) -> Step;

    /// Takes a run of cells from `row` on. On a misfit, gives its place in the run.
    fn cells(&mut self, row: usize, cells: Cells) -> Result<(), usize>;

    /// Makes room for `growth` times as much again as its first `rows` take.
    fn reserve(&mut self, _rows: usize, _growth: f32) {}

    /// Makes nulls of its last `rows`, even of one that was left half read.
    fn forget(&mut self, _rows: Range<usize>) {}

    /// What decided its type, and the type if it has one.
    fn rule(&self) -> (Rule, Option<&Kind>);

    /// What it has seen, if it observes. For formats that know more than a cell or JSON can say.
    fn seen(&mut self) -> Option<&mut bucketline_schema::Seen> {
        None
    }
}

/// Records that can be read into columns of either sort.
pub(crate) trait Parse: Sized {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step;

    /// Divides the records near their middle, so that a bad one can be rejected alone.
    ///
    /// Each half must parse by itself. [`Text::halve`](crate::text::Text::halve) does the work.
    fn halve(&self, _: &Origin) -> Halves<Self> {
        Halves::Inseparable
    }
}

/// The top-level columns of a block.
pub(crate) struct Table<'a, C> {
    pub fields: Fields<C>,
    constants: Vec<&'a (String, Option<String>)>,
    /// The constants' columns. They are looked up after the first record, so as to follow its own.
    constant_columns: Vec<usize>,
    has_reserved: bool,
}

impl<'a, C: Column> Table<'a, C> {
    fn new(origin: &'a Origin, fields: Fields<C>) -> Self {
        let constants = origin.constants.iter().collect();
        Self { fields, constants, constant_columns: Vec::new(), has_reserved: false }
    }

    /// Takes note that `done` of `all` bytes are read. Once those are a fair sample, makes room for
    /// the rest, which spares growing each buffer step by step to up to twice its need.
    #[inline(always)]
    pub fn note_progress(&mut self, done: usize, all: usize) {
        if !self.has_reserved && done > all / 32 {
            self.has_reserved = true;
            let growth = all.saturating_sub(done) as f32 / done as f32 * 1.1;
            self.fields.reserve(self.fields.rows(), growth);
        }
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

    /// Leaves out the constants that the records have as columns which they do not parse.
    pub fn shadow_constants(&mut self, names: &[String]) {
        self.constants.retain(|(name, _)| !names.contains(name));
    }

    fn add_constants(&mut self, count: usize) -> Step {
        for (at, (name, cell)) in self.constants.iter().enumerate() {
            if at == self.constant_columns.len() {
                self.constant_columns.push(self.fields.index(name)?);
            }
            let index = self.constant_columns[at];
            if !self.fields.is_filled(index) {
                self.fields.repeat(index, cell.as_deref(), count)?;
            }
        }
        Ok(())
    }
}

pub(crate) fn arrow_error(error: arrow_schema::ArrowError) -> Error {
    Error::data(error.to_string())
}

/// The JSON value that an untyped cell stands for.
pub(crate) fn cell_to_json(cell: &str) -> String {
    cell_literal(cell).map_or_else(|| quote(cell), Into::into)
}

/// The JSON of an untyped cell that is a boolean or a number.
pub(crate) fn cell_literal(cell: &str) -> Option<&str> {
    match parse_bool(cell) {
        Some(value) => Some(if value { "true" } else { "false" }),
        None => Number::from_cell(cell).map(|_| cell),
    }
}
