use std::sync::Arc;

use bucketline_core::Result;
use bucketline_schema::{Columns, Shape};

use super::{
    CsvFramer, Header,
    rows::{Field, Form, Rows, rows},
};
use crate::{
    Decoded,
    block::{Origin, Records},
    table::{self, Cells, Column, Halves, Parse, Step, Stop, Table},
    text::{Text, check_record_size},
};

/// The fields of one tile: few enough to stay in the cache, with their text.
const TILE_FIELDS: usize = 1024;

/// The fewest rows of a tile, so that a wide file still gives each column a run.
const MIN_TILE_ROWS: usize = 16;

pub(crate) struct CsvRecords {
    pub(super) text: Text,
    pub(super) header: Arc<Header>,
}

/// Where a row starts, and what is wrong with it.
type Fault = (usize, Stop);

/// Some rows, split into fields, so that each column can then be read in one loop.
struct Tile {
    width: usize,
    /// Where each row starts.
    starts: Vec<usize>,
    /// Row after row. Those past the last row are stale.
    fields: Vec<Field>,
    /// The text of the escaped fields, which point into it.
    unescaped: String,
}

impl Tile {
    fn new(width: usize) -> Self {
        let fields = vec![Field::default(); TILE_FIELDS.max(width * MIN_TILE_ROWS)];
        Self { width: width.max(1), starts: Vec::new(), fields, unescaped: String::new() }
    }

    /// Reads the next rows. After a fault it holds the rows before it.
    #[inline(never)]
    fn split(
        &mut self,
        shared: &mut Rows<impl Fn(u8) -> bool + Clone>,
        text: &str,
        max_size: usize,
    ) -> Result<(), Fault> {
        // A local copy stays in registers.
        let mut rows = shared.clone();
        let mut room = &mut self.fields[..];
        self.starts.clear();
        while rows.at < text.len() && room.len() >= self.width {
            let (start, fields) = (rows.at, &mut room[..self.width]);
            let count = rows.read(fields).map_err(|cause| (start, Stop::invalid(cause)))?;
            shared.has_escapes = rows.has_escapes;
            check_record_size(rows.at - 1 - start, max_size).map_err(|stop| (start, stop))?;
            if count == self.width {
                self.starts.push(start);
                room = &mut room[count..];
            } else if !fields[0].is_blank_row(count, text.as_bytes()) {
                return Err((start, ragged(count, self.width)));
            }
        }
        *shared = rows;
        Ok(())
    }

    fn unescape(&mut self, text: &str) {
        self.unescaped.clear();
        let fields = &mut self.fields[..self.starts.len() * self.width];
        for field in fields.iter_mut().filter(|field| field.form == Form::Escaped) {
            let start = self.unescaped.len();
            field.unescape(text, &mut self.unescaped);
            (field.start, field.end) = (start, self.unescaped.len());
        }
    }
}

/// One column of a tile.
#[derive(Clone, Copy)]
struct TileColumn<'a> {
    /// Starts at the column's first field.
    fields: &'a [Field],
    width: usize,
    count: usize,
    text: &'a str,
    unescaped: &'a str,
    nulls: &'a [String],
}

impl Cells for TileColumn<'_> {
    fn count(&self) -> usize {
        self.count
    }

    /// A word in quotes is never null, except that naming the empty word can only mean `""`.
    #[inline(always)]
    fn get(&self, at: usize) -> Option<&str> {
        let field = &self.fields[at * self.width];
        if field.form == Form::Escaped {
            std::hint::cold_path();
            return Some(&self.unescaped[field.range()]);
        }
        let (cell, is_bare) = (&self.text[field.range()], field.form == Form::Bare);
        let is_word = || !self.nulls.is_empty() && is_among(self.nulls, cell);
        let is_null = if cell.is_empty() { is_bare || is_word() } else { is_word() && is_bare };
        (!is_null).then_some(cell)
    }

    #[inline(always)]
    fn bytes(&self, at: usize) -> Option<(&[u8], usize)> {
        let Field { start, end, form } = self.fields[at * self.width];
        if form == Form::Escaped || start == end || !self.nulls.is_empty() {
            return self.get(at).map(|cell| (cell.as_bytes(), cell.len()));
        }
        Some((&self.text.as_bytes()[start..], end - start))
    }
}

#[inline(never)]
fn is_among(words: &[String], cell: &str) -> bool {
    words.iter().any(|word| word == cell)
}

#[cold]
fn ragged(count: usize, expected: usize) -> Stop {
    let fields = if count == 1 { "field" } else { "fields" };
    Stop::invalid(format!(
        "the row has {count} {fields} where the first has {expected}: check it, and --delimiter"
    ))
}

impl CsvRecords {
    /// Gives a tile's cells to their `columns`. Of several faults, gives the first in the text.
    fn store<C: Column>(
        &self,
        tile: &Tile,
        text: &str,
        columns: &[usize],
        table: &mut Table<C>,
    ) -> Result<(), Fault> {
        let (width, count) = (columns.len(), tile.starts.len());
        let (unescaped, nulls) = (&*tile.unescaped, &*self.header.nulls);
        let faults = columns.iter().enumerate().filter_map(|(at, &column)| {
            let fields = &tile.fields[at..];
            let cells = TileColumn { fields, width, count, text, unescaped, nulls };
            table.fields.cells(column, cells).err()
        });
        match faults.min_by_key(|&(row, _)| row) {
            Some((row, stop)) => Err((tile.starts[row], stop)),
            None => table.end_records(tile.starts.len()).map_err(|stop| (tile.starts[0], stop)),
        }
    }
}

impl Parse for CsvRecords {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        let (text, names) = (self.text.as_str()?, &self.header.names);
        let locate = |(at, stop): Fault| stop.map(|error| self.text.invalid(at, error));
        let mut rows = rows(text.as_bytes(), self.header.dialect);
        let (mut tile, mut columns) = (Tile::new(names.len()), Vec::new());
        while rows.at < text.len() {
            let split = tile.split(&mut rows, text, origin.limits.max_record_size);
            if std::mem::take(&mut rows.has_escapes) {
                tile.unescape(text);
            }
            if !tile.starts.is_empty() {
                if columns.is_empty() {
                    columns = names.iter().map(|it| table.fields.index(it)).collect::<Step<_>>()?;
                }
                self.store(&tile, text, &columns, table).map_err(locate)?;
            }
            split.map_err(locate)?;
        }
        Ok(())
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        let mut ends = Vec::new();
        CsvFramer::new(self.header.clone()).follow_quotes(&self.text.bytes, |end| ends.push(end));
        self.text.halve(ends, |text| Self { text, header: self.header.clone() })
    }
}

impl Records for CsvRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        table::observe(self, origin)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        table::decode(self, origin, columns)
    }
}
