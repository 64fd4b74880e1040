//! Finds where the table starts, below whatever a spreadsheet or a person put above it, and doubts
//! a header that looks like something else.

use bucketline_core::Result;
use bucketline_schema::Class;
use memchr::memchr;

use super::{Dialect, dialect::can_mark, lookahead::Lookahead};
use crate::{CsvOptions, text::Stream};

/// The most lines of a title, blank ones included.
const MAX_TITLE_LINES: usize = 12;

/// Takes what precedes the table, and gives the table's dialect.
pub(super) fn find_table(
    stream: &mut Stream,
    options: &CsvOptions,
    is_named_tsv: bool,
) -> Result<Dialect> {
    let declared = declared_delimiter(stream)?;
    let delimiter = options.delimiter.or(declared);
    let detect = |stream: &mut Stream, start| {
        Dialect::detect(stream, start, options, delimiter, is_named_tsv)
    };
    let mut dialect = detect(stream, 0)?;
    stream.newline = dialect.newline;
    let above =
        options.header_line.map_or(declared.is_some().into(), |line| line.saturating_sub(1));
    if above > 0 {
        skip_lines(stream, above)?;
        dialect = detect(stream, 0)?;
    }
    if options.header_line.is_none()
        && !options.no_header
        && let Some((length, below)) = title(stream, dialect, detect)?
    {
        stream.take(length);
        let line = stream.position().lines + 1;
        let warning = format!(
            "line {line} is taken as the header, and what is above it as a title: \
             --header-line names the line outright"
        );
        options.warnings.add(&stream.origin().uri, &warning);
        dialect = below;
    }
    stream.newline = dialect.newline;
    Ok(dialect)
}

/// The delimiter in a first line such as `sep=;`, which is how Excel is told it.
fn declared_delimiter(stream: &mut Stream) -> Result<Option<u8>> {
    if !stream.starts_with(b"sep=")? && !stream.starts_with(b"\"sep=")? {
        return Ok(None);
    }
    let is_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let line = stream.head(|head| head.iter().any(is_end))?.split(is_end).next();
    Ok(match line.unwrap_or_default() {
        &[b's', _, _, _, mark] | &[b'"', _, _, _, _, mark, b'"'] => {
            Some(mark).filter(|&it| can_mark(it) && it != b'"')
        }
        _ => None,
    })
}

fn skip_lines(stream: &mut Stream, count: u64) -> Result<()> {
    while stream.position().lines < count {
        let held = stream.buffered();
        match memchr(stream.newline, held) {
            Some(end) => _ = stream.take(end + 1),
            None if stream.has_ended() => {
                return Err(stream.invalid("the object ends above its header: check --header-line"));
            }
            None => {
                stream.take(held.len());
                stream.fill()?;
            }
        }
    }
    Ok(())
}

/// The length of a title, and the dialect below it.
///
/// A title has one cell to a line and stands above a wider row of names. Since a file of one column
/// can look like that too, something else must also set it apart.
fn title(
    stream: &mut Stream,
    first: Dialect,
    detect: impl Fn(&mut Stream, usize) -> Result<Dialect>,
) -> Result<Option<(usize, Dialect)>> {
    let (mut start, mut has_title, mut is_set_apart) = (0, false, false);
    for _ in 0..=MAX_TITLE_LINES {
        let dialect = if start == 0 { first } else { detect(stream, start)? };
        let mut ahead = Lookahead::new(dialect, start);
        if !ahead.advance(stream, true)? {
            break;
        }
        let cells: Vec<_> = ahead.cells(stream).collect();
        let (width, filled) = (cells.len(), cells.iter().filter(|it| !it.is_empty()).count());
        // Prose has a space after each comma, where a header such as `# of items,name` has none.
        let line = &stream.buffered()[ahead.row.clone()];
        let is_prose = filled == 1 || line.windows(2).any(|it| it == [dialect.delimiter, b' ']);
        let is_remark = is_prose && cells[0].starts_with(b"# ");
        if filled == 0 {
            is_set_apart |= has_title;
        } else if !is_remark && cells.iter().any(|it| is_typed(it)) {
            break;
        } else if is_remark || (filled == 1 && !cells[0].is_empty()) {
            (has_title, is_set_apart) = (true, is_set_apart || (is_remark && width == 1));
        } else {
            if has_title && !is_set_apart && ahead.advance(stream, true)? {
                is_set_apart =
                    ahead.cells(stream).len() == width && ahead.cells(stream).any(is_typed);
            }
            return Ok(is_set_apart.then_some((start, dialect)));
        }
        start = ahead.row.end;
    }
    Ok(None)
}

pub(super) fn is_typed(cell: &[u8]) -> bool {
    str::from_utf8(cell).is_ok_and(|cell| Class::of_cell(cell) != Class::Text)
}

const SECOND_HEADER: &str = "the header has gaps and the next row may hold names: \
                             if that is the header, give its line with --header-line";

const NO_HEADER: &str = "the first row is taken as the header, but looks like values: \
                         if it is a record, give --no-header";

/// Why the row of `names` may not be the header, given the `cells` of the row below it.
pub(super) fn header_doubt<'a>(
    names: &[String],
    has_gap: bool,
    mut cells: impl ExactSizeIterator<Item = &'a [u8]> + Clone,
) -> Option<&'static str> {
    let is_full = cells.clone().all(|it| !it.is_empty());
    let is_title = names.len() == 1 && cells.len() > 1;
    if is_full && (is_title || (has_gap && !cells.clone().any(is_typed))) {
        return Some(SECOND_HEADER);
    }
    // Years name the later columns of many tables, and a fraction or a date rarely names one.
    let is_year = |name: &str| name.len() == 4 && name.parse::<u16>().is_ok();
    let is_value = |(at, name): (usize, &String)| {
        cells.next().is_some_and(is_typed)
            && is_typed(name.as_bytes())
            && (at == 0 || !is_year(name))
    };
    names.iter().enumerate().any(is_value).then_some(NO_HEADER)
}
