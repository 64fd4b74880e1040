//! JSON lines, arrays of records, and concatenated or pretty-printed values.

mod divide;
mod framer;
mod marks;
mod pass;
mod path;
mod width;

use bucketline_core::{Error, Position, Result};
use bucketline_schema::{Columns, Shape};
use framer::JsonFramer;

use crate::{
    Decoded, JsonOptions, Output,
    block::{Blocks, Origin, Records},
    table::{self, Column, Halves, Parse, Step, Table},
    text::{self, Cursor, Stream, Text, check_record_size},
};

/// The column of a record that is not an object.
const VALUE: &str = "value";

pub(crate) fn open(mut stream: Stream, options: &JsonOptions, from: Position) -> Result<Blocks> {
    stream.skip_bom()?;
    if let Some(path) = options.path.as_deref().filter(|it| !it.is_empty()) {
        return Ok(path::blocks(stream, path, from));
    }
    let head = stream.head(|head| framer::wraps_records(head).is_some())?;
    let wrapped = framer::wraps_records(head).unwrap_or(true);
    let framer = JsonFramer::new(wrapped, stream.origin().rejects);
    Ok(text::blocks(stream, framer, from))
}

pub(crate) struct JsonRecords {
    text: Text,
    /// Whether top-level arrays hold records, rather than being records.
    wrapped: bool,
    /// Whether the text starts after a comma of such an array.
    in_array: bool,
    decoded_size: usize,
}

impl JsonRecords {
    /// Calls `read` with the cursor on the first byte of each record.
    #[inline(always)]
    fn for_each<'a>(
        &'a self,
        origin: &Origin,
        mut read: impl FnMut(&mut Cursor<'a>) -> Step,
    ) -> Step {
        let mut cursor = Cursor::new(self.text.as_str()?, origin.limits.max_depth);
        let mut in_array = self.in_array;
        while !cursor.is_at_end() {
            if self.wrapped && !in_array && cursor.eat(b'[') {
                in_array = !cursor.eat(b']');
                continue;
            }
            let start = cursor.at;
            let step = read(&mut cursor).and_then(|()| {
                check_record_size(cursor.at - start, origin.limits.max_record_size)?;
                if in_array { cursor.more(b']') } else { check_gap(&cursor, start).map(|()| false) }
            });
            in_array = step.map_err(|stop| stop.map(|it| self.locate(it, start, cursor.at)))?;
        }
        Ok(())
    }

    /// Names the record's first line, since a record that was cut short fails on a later one.
    #[cold]
    fn locate(&self, error: Error, start: usize, at: usize) -> Error {
        let line = self.text.line(at);
        if line == self.text.line(start) || at == self.text.bytes.len() {
            self.text.invalid(start, error)
        } else {
            self.text.invalid(start, format_args!("{error} (on line {line})"))
        }
    }
}

/// Refuses `2025-12-31`, which would otherwise be three numbers.
#[inline(always)]
fn check_gap(cursor: &Cursor, start: usize) -> Step {
    let touches = cursor.rest().first().is_some_and(|byte| !byte.is_ascii_whitespace());
    if touches && !cursor.since(start).starts_with(['{', '[', '"']) {
        return Err(cursor.expected("white space after the value"));
    }
    Ok(())
}

impl Parse for JsonRecords {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        self.for_each(origin, |cursor| {
            if cursor.peek() == b'{' {
                table.fields.record(cursor)?;
            } else {
                let index = table.fields.index(VALUE)?;
                table.fields.json(index, cursor, 0)?;
            }
            table.note_progress(cursor.at, self.text.bytes.len());
            table.end_records(1)
        })
    }

    fn halve(&self, origin: &Origin) -> Halves<Self> {
        divide::halve(self, origin.limits.max_depth)
    }
}

impl Records for JsonRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        table::observe(self, origin)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        table::decode(self, origin, columns)
    }

    fn decoded_size(&self) -> usize {
        self.decoded_size
    }

    fn is_json(&self) -> bool {
        true
    }

    fn pass_through(&self, origin: &Origin) -> Result<Output> {
        pass::pass_through(self, origin).map_err(|stop| stop.into_error(origin))
    }
}
