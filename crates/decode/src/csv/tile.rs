use super::{
    Header,
    field::{trimmed, without_quotes, without_return, without_spaces},
    rows::{Row, Split},
};
use crate::{
    table::{Cells, Span, Spelling, Step, Stop},
    text::check_record_size,
};

/// The fields of one tile: few enough to stay in the cache, with their text.
const TILE_FIELDS: usize = 3072;

/// The rows of a tile are a multiple of this, so that a wide file still gives each column a run.
const RUN: usize = 64;

const EMPTY_ROWS: &str =
    "rows of delimiters alone are skipped: --keep-empty-rows reads them as rows of nulls";

/// Where a row starts, and what is wrong with it.
pub(super) type Fault = (usize, Stop);

/// Some rows, split into fields, so that each column can then be read in one loop.
pub(super) struct Tile<'a> {
    header: &'a Header,
    text: &'a str,
    width: usize,
    split: Split,
    /// The index of the first bound of each record.
    records: Vec<u32>,
    /// The records whose last field takes the rest of their row, and that field.
    rests: Vec<(usize, Span)>,
    column: Vec<Span>,
    /// Where the next tile starts.
    pub end: usize,
}

impl<'a> Tile<'a> {
    pub fn new(header: &'a Header, text: &'a str) -> Self {
        let (split, records, rests, column) = Default::default();
        Self {
            header,
            text,
            width: header.names.len().max(1),
            split,
            records,
            rests,
            column,
            end: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Where one of its records starts.
    pub fn start(&self, record: usize) -> usize {
        self.split.bounds[self.records[record] as usize] as usize
    }

    /// Reads the next rows. After a fault it holds the records before it.
    #[inline(never)]
    pub fn read(&mut self, max_size: usize) -> Result<(), Fault> {
        let (text, dialect) = (self.text.as_bytes(), self.header.dialect);
        let wanted = (TILE_FIELDS / self.width).max(1).next_multiple_of(RUN);
        let read = self.split.read(text, self.end, dialect, (wanted, self.width));
        self.end = self.split.end();
        self.records.clear();
        self.rests.clear();
        for index in 0..self.split.len() {
            let Some(row) = self.split.row(index, text, dialect) else { continue };
            let start = row.range.start;
            check_record_size(row.range.len(), max_size).map_err(|stop| (start, stop))?;
            if row.count == self.width && row.range.len() > row.count {
                self.records.push(row.first as u32);
            } else {
                self.fit(row).map_err(|stop| (start, stop))?;
            }
        }
        read.map_err(|cause| (self.end, Stop::invalid(cause)))
    }

    /// Takes a row that may be empty, short or long as a record of the header's width, if it is one.
    #[cold]
    fn fit(&mut self, Row { mut first, count, range }: Row) -> Step {
        let (Header { dialect, options, survey, uri, .. }, width) = (self.header, self.width);
        let text = self.text.as_bytes();
        let row = text[range.clone()].strip_suffix(b"\r").unwrap_or(&text[range.clone()]);
        let spare = row.iter().rev().take_while(|&&it| it == dialect.delimiter).count();
        if count == width {
            if spare == row.len() && width > 1 && !options.keep_empty_rows {
                options.warnings.add(uri, EMPTY_ROWS);
                return Ok(());
            }
        } else if spare == row.len() || (count == 1 && row.trim_ascii().is_empty()) {
            return Ok(());
        } else if count > width && options.column_limit == Some(width) {
            let start = self.split.field(first + width - 1).start();
            let rest = Span::new(start, range.start + row.len() - start);
            let rest = if dialect.is_spaced { trimmed(rest, text, options.trim) } else { rest };
            self.rests.push((self.records.len(), rest));
        } else if Some(count) != survey.other_width || count > width + spare {
            let noun = if count == 1 { "field" } else { "fields" };
            return Err(Stop::invalid(format!(
                "the row has {count} {noun} where the first has {width}: \
                 check it, or see --delimiter, --header-line, --comment and --rejects"
            )));
        } else if count < width {
            // A copy of its bounds has room for empty fields.
            let bounds = &mut self.split.bounds;
            let (own, end) = (first..=first + count, bounds[first + count]);
            first = bounds.len();
            bounds.extend_from_within(own);
            bounds.extend((end + 1..).take(width - count));
        }
        self.records.push(first as u32);
        Ok(())
    }

    /// The cells of one column.
    #[inline(never)]
    pub fn column(&mut self, at: usize) -> Cells<'_> {
        let Self { header, split, column, .. } = self;
        let (text, dialect, options) = (self.text.as_bytes(), header.dialect, &header.options);
        column.resize(self.records.len(), Span::NULL);
        let bounds = &split.bounds[at..];
        for (span, &first) in column.iter_mut().zip(&self.records) {
            let pair = &bounds[first as usize..first as usize + 2];
            *span = Span::between([pair[0], pair[1]]);
        }
        if at + 1 >= header.survey.other_width.unwrap_or(usize::MAX).min(self.width) {
            column.iter_mut().for_each(|it| *it = without_return(*it, text, dialect));
        }
        if dialect.is_spaced {
            column.iter_mut().for_each(|it| *it = without_spaces(*it, text, dialect, options.trim));
        } else if let Some(quote) = dialect.quote.filter(|_| split.has_quotes) {
            column.iter_mut().for_each(|it| *it = without_quotes(*it, text, quote));
        }
        // A word in quotes is never null, except that naming the empty word can only mean `""`.
        if options.nulls.iter().any(String::is_empty) {
            column.iter_mut().filter(|it| it.len() == 0).for_each(|it| *it = Span::NULL);
        }
        if at + 1 == self.width {
            self.rests.iter().for_each(|&(record, rest)| column[record] = rest);
        }
        let reading = &header.survey.readings[at];
        Cells {
            text: self.text,
            spans: column,
            doubled: dialect.quote.filter(|_| split.has_doubles),
            nulls: &header.nulls,
            spelling: (!reading.is_plain()).then_some(reading as &dyn Spelling),
        }
    }
}
