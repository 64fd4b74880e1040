use std::ops::Range;

use bucketline_schema::Overrides;

use super::{
    Stored, StoredRecords,
    render::{Binary, has_binary, render},
};
use crate::{
    Reject,
    block::Origin,
    table::{Column, Halves, Parse, Step, Table, arrow_error},
    text::{Cursor, quote},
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

    fn parse_row<C: Column>(&self, row: usize, table: &mut Table<C>) -> Step {
        for Stored { name, kind, array } in self.parsed.iter().filter(|it| it.array.is_valid(row)) {
            // Bytes become text only when the user asks for it.
            let is_asked = self.asked.kind(name).is_some();
            let json =
                render(array, kind, row, if is_asked { Binary::Text } else { Binary::Base64 });
            let json =
                json.map_err(|it| arrow_error(it).context(format_args!("column {name:?}")))?;
            let (index, cursor) = (table.fields.index(name)?, &mut Cursor::new(&json, usize::MAX));
            if is_asked || !has_binary(kind) {
                table.fields.json(index, cursor, 0)?;
            } else {
                table.fields.refuse(index, cursor)?;
            }
        }
        table.end_records(1)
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
        self.range.clone().try_for_each(|row| locate(row, self.parse_row(row, table)))
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        let Range { start, end } = self.range;
        let (part, middle) = (|range| Self { range, ..*self }, start.midpoint(end));
        if middle > start {
            return Halves::Two(part(start..middle), part(middle..end));
        } else if start == end {
            return Halves::Inseparable;
        }
        let members = self.all.iter().map(|it| {
            let value = render(&it.array, &it.kind, start, Binary::Base64);
            format!(
                "{}:{}",
                quote(it.name),
                value.unwrap_or_else(|error| quote(&error.to_string()))
            )
        });
        let raw = format!("{{{}}}", members.collect::<Vec<_>>().join(","));
        Halves::One(Reject::new(self.number(start), 0, raw.as_bytes()))
    }
}
