//! Delimited text, bound to columns by its own header.

mod dialect;
mod framer;
mod rows;

use std::sync::Arc;

use bucketline_core::{Error, Position, Result};
use bucketline_schema::{Columns, Shape};
use dialect::Dialect;
use framer::CsvFramer;
use rows::{Field, rows};

use crate::{
    CsvOptions, Decoded,
    block::{Blocks, Origin, Records},
    table::{self, Column, Parse, Step, Stop, Table, unique_names},
    text::{self, Stream, Text, check_record_size},
};

/// How to read the rows of one object.
#[derive(Default)]
struct Header {
    dialect: Dialect,
    names: Vec<String>,
    nulls: Vec<String>,
}

pub(crate) fn open(
    mut stream: Stream,
    options: &CsvOptions,
    is_named_tsv: bool,
    from: Position,
) -> Result<Blocks> {
    stream.skip_bom()?;
    let dialect = Dialect::detect(&mut stream, options.delimiter, is_named_tsv)?;
    stream.newline = dialect.newline;
    let names = read_names(&mut stream, dialect, options.no_header)?;
    let header = Header { dialect, names, nulls: options.nulls.clone() };
    Ok(text::blocks(stream, CsvFramer::new(header.into()), from))
}

/// Names the columns after the first row that is not blank, which it takes unless it is data.
fn read_names(stream: &mut Stream, dialect: Dialect, is_data: bool) -> Result<Vec<String>> {
    let origin = stream.origin().clone();
    loop {
        let mut framer = CsvFramer::new(Header { dialect, ..Header::default() }.into());
        let cut = text::next_cut(stream, &mut framer, u64::MAX)?;
        let first = first_row(&stream.peek(cut), dialect, &origin);
        match first.map_err(|error| error.context(&origin.uri))? {
            Some((names, _)) if is_data => return Ok(unique_names(&vec![""; names.len()])),
            Some((names, end)) => {
                stream.take(end);
                return Ok(unique_names(&names));
            }
            None if cut == 0 => return Ok(Vec::new()),
            None => _ = stream.take(cut),
        }
    }
}

/// The fields of the first row that is not blank, and its end.
fn first_row(
    text: &Text,
    dialect: Dialect,
    origin: &Origin,
) -> Result<Option<(Vec<String>, usize)>> {
    let (mut rows, mut fields) = (rows(&text.bytes, dialect), Vec::new());
    let limit = origin.limits.max_columns;
    while rows.at < text.bytes.len() {
        let start = rows.at;
        let count = rows.read(&mut fields, limit).map_err(|cause| text.invalid(start, cause))?;
        if count > limit {
            return Err(text.invalid(start, Shape::too_wide(limit)));
        } else if !is_blank(&fields, &text.bytes) {
            let (end, mut scratch) = (rows.at.min(text.bytes.len()), String::new());
            let row = text.prefix(end);
            let row = row.as_str()?;
            let names = fields.iter().map(|field| field.text(row, &mut scratch).to_owned());
            return Ok(Some((names.collect(), end)));
        }
    }
    Ok(None)
}

fn is_blank(fields: &[Field], bytes: &[u8]) -> bool {
    matches!(fields, [only] if !only.quoted && bytes[only.range()].trim_ascii().is_empty())
}

pub(crate) struct CsvRecords {
    text: Text,
    header: Arc<Header>,
}

impl CsvRecords {
    /// A word in quotes is text, except that naming the empty word can only mean `""`.
    #[inline(always)]
    fn is_null(&self, field: &Field, cell: &str) -> bool {
        let is_word = || self.header.nulls.iter().any(|word| word == cell);
        if cell.is_empty() { !field.quoted || is_word() } else { is_word() && !field.quoted }
    }
}

impl Parse for CsvRecords {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        let (text, names) = (self.text.as_str()?, &self.header.names);
        let mut rows = rows(text.as_bytes(), self.header.dialect);
        let (mut fields, mut scratch, mut columns) = (Vec::new(), String::new(), Vec::new());
        while rows.at < text.len() {
            let start = rows.at;
            let locate = |stop: Stop| stop.map(|error| self.text.invalid(start, error));
            let count =
                rows.read(&mut fields, names.len()).map_err(|it| locate(Stop::invalid(it)))?;
            check_record_size(rows.at - 1 - start, origin.limits.max_record_size)
                .map_err(locate)?;
            if count != names.len() {
                if is_blank(&fields, text.as_bytes()) && count == 1 {
                    continue;
                }
                return Err(locate(ragged(count, names.len()).into()));
            }
            if columns.is_empty() {
                columns = names.iter().map(|name| table.fields.index(name)).collect::<Step<_>>()?;
            }
            for (field, &column) in fields.iter().zip(&columns) {
                let cell = field.text(text, &mut scratch);
                if self.is_null(field, cell) {
                    table.fields.null(column);
                } else {
                    table.fields.cell(column, cell).map_err(locate)?;
                }
            }
            table.end_record().map_err(locate)?;
        }
        Ok(())
    }
}

#[cold]
fn ragged(count: usize, expected: usize) -> Error {
    let fields = if count == 1 { "field" } else { "fields" };
    Error::data(format!(
        "the row has {count} {fields} where the first has {expected}: check it, and --delimiter"
    ))
}

impl Records for CsvRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        table::observe(self, origin)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        table::decode(self, origin, columns)
    }
}
