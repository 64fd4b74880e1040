use arrow_buffer::MutableBuffer;

use super::{
    Header,
    reading::Reading,
    rows::{Field, Form, Rows, STILL_TEXT},
};
use crate::{
    table::{Cells, Stop},
    text::check_record_size,
};

/// The fields of one tile: few enough to stay in the cache, with their text.
const TILE_FIELDS: usize = 2048;

/// The fewest rows of a tile, so that a wide file still gives each column a run.
const MIN_TILE_ROWS: usize = 32;

const EMPTY_ROWS: &str =
    "rows of delimiters alone are skipped: --keep-empty-rows reads them as rows of nulls";

/// Where a row starts, and what is wrong with it.
pub(super) type Fault = (usize, Stop);

/// Some rows, split into fields, so that each column can then be read in one loop.
pub(super) struct Tile<'a> {
    header: &'a Header,
    text: &'a str,
    width: usize,
    /// Where each row starts.
    pub starts: Vec<usize>,
    /// Row after row. Those past the last row are stale.
    fields: Vec<Field>,
    /// The text of the escaped fields, which point into it.
    unescaped: MutableBuffer,
    /// Whether a field that starts with this byte may be a word for null.
    null_starts: [bool; 256],
}

impl<'a> Tile<'a> {
    pub fn new(header: &'a Header, text: &'a str) -> Self {
        let width = header.names.len().max(1);
        let fields = vec![
            Field::default();
            TILE_FIELDS.max(width * MIN_TILE_ROWS).min(width * (text.len() + 1))
        ];
        let mut null_starts = [false; 256];
        for first in header.options.nulls.iter().filter_map(|word| word.bytes().next()) {
            null_starts[usize::from(first)] = true;
        }
        Self {
            header,
            text,
            width,
            starts: Vec::new(),
            fields,
            unescaped: MutableBuffer::new(0),
            null_starts,
        }
    }

    /// Reads the next rows. After a fault it holds the rows before it.
    pub fn read(
        &mut self,
        rows: &mut Rows<impl Fn(u8) -> bool + Clone>,
        max_size: usize,
    ) -> Result<(), Fault> {
        let split = self.split(rows, max_size);
        let fields = &mut self.fields[..self.starts.len() * self.width];
        if self.header.dialect.is_spaced {
            fields
                .iter_mut()
                .for_each(|it| it.trim(self.text.as_bytes(), self.header.options.trim));
        }
        if std::mem::take(&mut rows.has_escapes) {
            self.unescaped.clear();
            for field in fields.iter_mut().filter(|field| field.form == Form::Escaped) {
                let start = self.unescaped.len();
                field.unescape(self.text, &mut self.unescaped);
                (field.start, field.end) = (start, self.unescaped.len());
            }
        }
        split
    }

    #[inline(never)]
    fn split(
        &mut self,
        shared: &mut Rows<impl Fn(u8) -> bool + Clone>,
        max_size: usize,
    ) -> Result<(), Fault> {
        // A local copy stays in registers.
        let (mut rows, text) = (shared.clone(), self.text.as_bytes());
        let mut room = &mut self.fields[..];
        self.starts.clear();
        while room.len() >= self.width && rows.skip_comments() < text.len() {
            let (start, fields) = (rows.at, &mut room[..self.width]);
            let count = rows.read(fields).map_err(|cause| (start, Stop::invalid(cause)))?;
            let row = &text[start..rows.at - 1];
            shared.has_escapes = rows.has_escapes;
            check_record_size(row.len(), max_size).map_err(|stop| (start, stop))?;
            let is_usual = count == self.width && row.len() > count;
            if is_usual
                || fit(self.header, row, start, fields, count).map_err(|stop| (start, stop))?
            {
                self.starts.push(start);
                room = &mut room[self.width..];
            }
        }
        *shared = rows;
        Ok(())
    }

    pub fn column(&self, at: usize) -> TileColumn<'_> {
        let Self { text, width, .. } = *self;
        let (unescaped, nulls) = (&*self.unescaped, &*self.header.options.nulls);
        TileColumn {
            fields: &self.fields[at..],
            width,
            count: self.starts.len(),
            text,
            unescaped,
            nulls,
            null_starts: &self.null_starts,
        }
    }
}

/// Gives the header's width to a `row` of `count` fields that may be empty, short or long. Says
/// whether it is a record.
#[cold]
fn fit(
    header: &Header,
    row: &[u8],
    start: usize,
    fields: &mut [Field],
    count: usize,
) -> Result<bool, Stop> {
    let (row, width) = (row.strip_suffix(b"\r").unwrap_or(row), fields.len());
    let spare = row.iter().rev().take_while(|&&it| it == header.dialect.delimiter).count();
    if count == width {
        let is_kept = spare < row.len() || width == 1 || header.options.keep_empty_rows;
        if !is_kept {
            header.options.warnings.add(&header.uri, EMPTY_ROWS);
        }
        return Ok(is_kept);
    } else if spare == row.len() || (count == 1 && row.trim_ascii().is_empty()) {
        return Ok(false);
    } else if count > width && header.options.column_limit == Some(width) {
        let last = &mut fields[width - 1];
        let first = last.start - usize::from(last.form != Form::Bare);
        *last = Field { start: first, end: start + row.len(), form: Form::Bare };
    } else if Some(count) == header.survey.other_width && count <= width + spare {
        fields[count.min(width)..].fill(Field::default());
    } else {
        let noun = if count == 1 { "field" } else { "fields" };
        return Err(Stop::invalid(format!(
            "the row has {count} {noun} where the first has {width}: \
             check it, or see --delimiter, --header-line, --comment and --rejects"
        )));
    }
    Ok(true)
}

/// One column of a tile.
#[derive(Clone, Copy)]
pub(super) struct TileColumn<'a> {
    /// Starts at the column's first field.
    fields: &'a [Field],
    width: usize,
    count: usize,
    text: &'a str,
    unescaped: &'a [u8],
    nulls: &'a [String],
    null_starts: &'a [bool; 256],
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
            let cell = simdutf8::basic::from_utf8(&self.unescaped[field.range()]);
            return Some(cell.expect(STILL_TEXT));
        }
        let (cell, is_bare) = (&self.text[field.range()], field.form == Form::Bare);
        let is_word = || is_among(self.nulls, cell);
        let is_null = match cell.bytes().next() {
            Some(first) => self.null_starts[usize::from(first)] && is_bare && is_word(),
            None => is_bare || is_word(),
        };
        (!is_null).then_some(cell)
    }

    #[inline(always)]
    fn bytes(&self, at: usize) -> Option<(&[u8], usize)> {
        let Field { start, end, form } = self.fields[at * self.width];
        if form == Form::Escaped {
            return Some((&self.unescaped[start..end], end - start));
        }
        let source = &self.text.as_bytes()[start..];
        if start == end || self.null_starts[usize::from(source[0])] {
            self.get(at)?;
        }
        Some((source, end - start))
    }
}

#[inline(never)]
fn is_among(words: &[String], cell: &str) -> bool {
    words.iter().any(|word| word == cell)
}

/// The standard spellings of one column of a tile.
#[derive(Default)]
pub(super) struct Respelled {
    text: String,
    /// Where each cell is, unless it is null.
    places: Vec<Option<(usize, usize)>>,
}

impl Respelled {
    pub fn of<'a>(&'a mut self, column: TileColumn<'a>, reading: &Reading) -> RespelledColumn<'a> {
        self.text.clear();
        self.places.clear();
        self.places.extend((0..column.count).map(|at| {
            let start = self.text.len();
            reading.respell(column.get(at)?, &mut self.text);
            Some((start, self.text.len()))
        }));
        RespelledColumn { column, respelled: Some(self) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct RespelledColumn<'a> {
    column: TileColumn<'a>,
    respelled: Option<&'a Respelled>,
}

impl Cells for RespelledColumn<'_> {
    fn count(&self) -> usize {
        self.column.count
    }

    fn get(&self, at: usize) -> Option<&str> {
        match self.respelled {
            Some(Respelled { text, places }) => places[at].map(|(start, end)| &text[start..end]),
            None => self.column.get(at),
        }
    }

    fn written(&self) -> Self {
        Self { respelled: None, ..*self }
    }
}
