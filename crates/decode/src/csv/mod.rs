//! Delimited text, bound to columns by its own header.

mod dialect;
mod field;
mod framer;
mod header;
mod lookahead;
mod reading;
mod records;
mod rows;
mod scanner;
mod survey;
mod tile;
mod title;
mod written;

use std::sync::Arc;

use bucketline_core::{Position, Result};
use dialect::Dialect;
use framer::CsvFramer;
use header::Header;
use records::CsvRecords;

use crate::{
    Block, CsvOptions,
    block::Blocks,
    text::{self, Framer, Stream},
};

pub(crate) fn open(
    mut stream: Stream,
    options: &CsvOptions,
    is_named_tsv: bool,
    from: Position,
) -> Result<Blocks> {
    stream.skip_bom()?;
    let dialect = title::find_table(&mut stream, options, is_named_tsv)?;
    let header = Arc::new(Header::read(&mut stream, dialect, options)?);
    let owes_columns = !header.names.is_empty() && from == Position::default();
    let mut framer = CsvFramer::new(header);
    // A file without rows still has its columns.
    let mut empty = owes_columns.then(|| {
        let records = framer.records(stream.peek(0));
        Block::new(stream.origin(), records, 0, stream.position())
    });
    Ok(text::past(from, move || {
        let empty = empty.take();
        Ok(text::next_block(&mut stream, &mut framer, from)?.or(empty))
    }))
}
