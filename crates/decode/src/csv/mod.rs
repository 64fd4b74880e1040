//! Delimited text, bound to columns by its own header.

mod dialect;
mod framer;
mod records;
mod rows;

use bucketline_core::{Position, Result};
use bucketline_schema::Shape;
use dialect::Dialect;
use framer::CsvFramer;
use records::CsvRecords;
use rows::{Field, rows};

use crate::{
    CsvOptions,
    block::{Blocks, Origin},
    table::unique_names,
    text::{self, Stream, Text},
};

/// The bytes of blank lines that are held back while waiting for a first row.
const MAX_LEADING_BLANKS: usize = 4096;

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
            // Without a header, blank lines may turn out to be the nulls of a single column.
            None if is_data && cut < MAX_LEADING_BLANKS && !stream.has_ended() => stream.fill()?,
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
    let (mut rows, limit) = (rows(&text.bytes, dialect), origin.limits.max_columns);
    let mut fields = vec![Field::default()];
    while rows.at < text.bytes.len() {
        let (start, mut again) = (rows.at, rows.clone());
        let invalid = |cause| text.invalid(start, cause);
        let count = rows.read(&mut fields).map_err(invalid)?;
        if count > limit {
            return Err(text.invalid(start, Shape::too_wide(limit)));
        } else if !fields[0].is_blank_row(count, &text.bytes) {
            fields.resize(count, Field::default());
            again.read(&mut fields).map_err(invalid)?;
            let row = text.prefix(rows.at.min(text.bytes.len()));
            let source = row.as_str()?;
            let names = fields.iter().map(|field| {
                let mut name = String::new();
                field.unescape(source, &mut name);
                name
            });
            return Ok(Some((names.collect(), source.len())));
        }
    }
    Ok(None)
}
