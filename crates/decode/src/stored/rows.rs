//! Stored values go by way of their JSON to a type that is asked or published. The builders then
//! apply the same exact rules as to text.

use std::ops::Range;

use arrow_array::{Array, StructArray};
use arrow_schema::{DataType, Field, Fields};
use bucketline_core::Result;
use bucketline_schema::{
    Kind, Overrides,
    json::{self, Binary, Writer},
};

use super::{Stored, StoredRecords};
use crate::{
    Reject,
    block::Origin,
    table::{Column, Halves, Parse, Step, Stop, Table, arrow_error},
    text::Cursor,
};

/// Some rows of the columns that must go value by value.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    pub records: &'a StoredRecords,
    pub all: &'a [Stored<'a>],
    pub parsed: &'a [&'a Stored<'a>],
    pub asked: &'a Overrides,
    pub range: Range<usize>,
}

impl Rows<'_> {
    fn number(&self, row: usize) -> u64 {
        self.records.rows_before + row as u64 + 1
    }

    /// One row as an object.
    fn raw(&self, row: usize) -> Result<Vec<u8>> {
        let fields: Fields = self.all.iter().map(|it| it.kind.field(it.name)).collect();
        let arrays = self.all.iter().map(|it| it.array.slice(row, 1)).collect();
        let record =
            StructArray::try_new_with_length(fields, arrays, None, 1).map_err(arrow_error)?;
        let (field, mut raw) = (Field::new("", record.data_type().clone(), false), Vec::new());
        json::writer(&field, &record, Binary::Base64)?(0, &mut raw);
        Ok(raw)
    }
}

/// The values of one column in some rows.
struct Values<'a> {
    name: &'a str,
    array: &'a dyn Array,
    write: Writer<'a>,
    /// They hold bytes, which become text only when the user asks for it.
    are_refused: bool,
}

impl<'a> Values<'a> {
    fn new(
        Stored { name, kind, .. }: &'a Stored,
        array: &'a dyn Array,
        asked: &Overrides,
    ) -> Result<Self> {
        let is_asked = asked.kind(name).is_some();
        let binary = if is_asked { Binary::Text } else { Binary::Base64 };
        let write = json::writer(&kind.field(name), array, binary)?;
        Ok(Self { name, array, write, are_refused: !is_asked && has_binary(kind) })
    }

    /// Gives `table` the value `at` a place among them. `json` is any buffer.
    fn parse<C: Column>(&self, at: usize, json: &mut Vec<u8>, table: &mut Table<C>) -> Step {
        if self.array.is_null(at) {
            return Ok(());
        }
        json.clear();
        (self.write)(at, json);
        let not_text =
            |_| Stop::invalid(format!("column {:?}: its bytes are not UTF-8", self.name));
        let cursor = &mut Cursor::new(str::from_utf8(json).map_err(not_text)?, usize::MAX);
        let index = table.fields.index(self.name)?;
        match self.are_refused {
            true => table.fields.refuse(index, cursor),
            false => table.fields.json(index, cursor, 0),
        }
    }
}

fn has_binary(kind: &Kind) -> bool {
    match kind {
        Kind::Plain(data_type) => {
            matches!(data_type, DataType::Binary | DataType::FixedSizeBinary(_))
        }
        Kind::List(item) => has_binary(item),
        Kind::Struct(fields) => fields.iter().any(|(_, kind)| has_binary(kind)),
        Kind::Map(key, value) => has_binary(key) || has_binary(value),
        Kind::Unseen | Kind::EmptyObject | Kind::Json => false,
    }
}

impl Parse for Rows<'_> {
    fn parse<C: Column>(&self, _: &Origin, table: &mut Table<C>) -> Step {
        let locate = |row: usize, step: Step| {
            step.map_err(|stop| stop.map(|it| it.context(format_args!("row {}", self.number(row)))))
        };
        table.shadow_constants(&self.records.names);
        if self.parsed.is_empty() {
            return locate(self.range.start, table.end_records(self.range.len()));
        }
        let Range { start, end } = self.range;
        let arrays: Vec<_> =
            self.parsed.iter().map(|it| it.array.slice(start, end - start)).collect();
        let columns =
            self.parsed.iter().zip(&arrays).map(|(it, array)| Values::new(it, array, self.asked));
        let (columns, mut json) = (columns.collect::<Result<Vec<_>>>()?, Vec::new());
        (start..end).try_for_each(|row| {
            let parsed = columns.iter().try_for_each(|it| it.parse(row - start, &mut json, table));
            locate(row, parsed.and_then(|()| table.end_records(1)))
        })
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        let Range { start, end } = self.range;
        let (part, middle) = (|range| Self { range, ..*self }, start.midpoint(end));
        if middle > start {
            return Halves::Two(part(start..middle), part(middle..end));
        } else if start == end {
            return Halves::Inseparable;
        }
        let Ok(raw) = self.raw(start) else { return Halves::Inseparable };
        Halves::One(Reject::new(self.number(start), 0, &raw))
    }
}
