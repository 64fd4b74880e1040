//! Decides from the first rows of a file how each column spells its values.
//!
//! Every read of an object starts with these rows, so a resumed one decides as the first did.

use std::sync::atomic::Ordering::Relaxed;

use bucketline_core::{Error, Result};
use jiff::{ZonedDateTime, fmt::strtime};

use super::{
    Dialect,
    lookahead::Lookahead,
    reading::{Reading, is_number, push_date},
    title::header_doubt,
};
use crate::{
    CsvOptions,
    DecimalMark::{self, Comma, Point},
    text::Stream,
};

/// The rows that are looked at, unless a column still has two readings after them.
const SURVEYED_ROWS: usize = 1000;

/// The spellings of dates that are found without being named. Those of one group never disagree.
/// `31.12.2025` says nothing of the order in `03/04/2025`, so each separator has its own.
const DATE_FORMATS: [&[&str]; 7] = [
    &["%d/%m/%Y"],
    &["%m/%d/%Y"],
    &["%d.%m.%Y"],
    &["%m.%d.%Y"],
    &["%d-%m-%Y"],
    &["%m-%d-%Y"],
    &["%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"],
];

const MARKS: &str =
    "its numbers have two readings: settle it with --decimal-comma or --decimal-point";

/// What the first rows showed.
#[derive(Default)]
pub(super) struct Survey {
    /// For each column.
    pub readings: Vec<Reading>,
    /// For each column, why it stays text if it has two readings.
    doubts: Vec<Option<&'static str>>,
    /// The fields of the first row, if only empty ones set it apart from the header.
    pub other_width: Option<usize>,
}

impl Survey {
    /// For a file whose `count` columns are all in the standard spelling.
    pub fn standard(count: usize) -> Self {
        let readings = std::iter::repeat_with(Reading::default).take(count).collect();
        Self { readings, doubts: vec![None; count], other_width: None }
    }

    /// Why a column stays text, if its first rows or any that were read since have two readings.
    pub fn doubt(&self, column: usize) -> Option<&'static str> {
        self.doubts[column].or(self.readings[column].has_met_doubt.load(Relaxed).then_some(MARKS))
    }
}

/// What one column's cells have shown so far.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    Nothing,
    /// Values that leave the question open, such as whole numbers.
    Neutral,
    /// Two readings, as in `03/04/2025`.
    DayOrMonth,
    /// Two readings, as in `1,234`.
    CommaOrGroup,
    /// Two readings in a semicolon file, as in `1.234`, unless its other columns have only points.
    PointOrGroup,
    /// Decimal points in a semicolon file, as in `1.5`.
    Points,
    Dates(usize),
    Numbers(DecimalMark),
    Plain,
}

impl Evidence {
    fn is_doubt(self) -> bool {
        matches!(self, Self::DayOrMonth | Self::CommaOrGroup | Self::PointOrGroup)
    }

    fn is_open(self) -> bool {
        self.is_doubt() || matches!(self, Self::Nothing | Self::Neutral)
    }

    fn of(cell: &str, has_semicolons: bool) -> Self {
        let (has_comma, has_point) = (cell.contains(','), cell.contains('.'));
        match (is_number(cell, Point), is_number(cell, Comma)) {
            (false, false) => Self::of_word(cell),
            (true, false) if has_comma && has_point => Self::Numbers(Point),
            (false, true) if has_comma && (has_semicolons || has_point) => Self::Numbers(Comma),
            // Between other delimiters, `1,5` and `100,200,300` could be lists.
            _ if has_comma => Self::CommaOrGroup,
            (_, true) if has_point && has_semicolons => Self::PointOrGroup,
            _ if has_point && has_semicolons => Self::Points,
            _ => Self::Neutral,
        }
    }

    fn of_word(cell: &str) -> Self {
        let mut fits = (0..DATE_FORMATS.len()).filter(|&at| is_date(cell, DATE_FORMATS[at]));
        match (fits.next(), fits.next()) {
            (_, Some(_)) => Self::DayOrMonth,
            (only, None) => only.map_or(Self::Plain, Self::Dates),
        }
    }

    /// Whether it has two readings that `options` do not settle.
    fn is_unsettled(self, options: &CsvOptions) -> bool {
        self == Self::DayOrMonth || (self.is_doubt() && options.decimal_mark.is_none())
    }
}

fn is_date(cell: &str, formats: &[impl AsRef<str>]) -> bool {
    formats.iter().any(|it| push_date(cell, it.as_ref(), &mut String::new()).is_some())
}

/// Of the header's `names` the first `named` count, and it `has_gap` if one of those was left empty.
pub(super) fn survey(
    stream: &mut Stream,
    dialect: Dialect,
    options: &CsvOptions,
    names: &[String],
    named: usize,
    has_gap: bool,
) -> Result<Survey> {
    options.date_formats.iter().try_for_each(|it| check_format(it))?;
    let (mut ahead, mut rows) = (Lookahead::new(dialect, 0), 0);
    let (mut columns, mut other_width) = (vec![Evidence::Nothing; names.len()], None);
    loop {
        let has_doubt = columns.iter().any(|it| it.is_unsettled(options));
        let is_worthwhile =
            has_doubt || (rows < SURVEYED_ROWS && columns.iter().any(|it| it.is_open()));
        if !is_worthwhile || !ahead.advance(stream, has_doubt || rows == 0)? {
            break;
        }
        let cells = ahead.cells(stream);
        if cells.clone().all(<[u8]>::is_empty) {
            continue;
        } else if rows == 0
            && cells.len() >= named
            && cells.clone().skip(names.len()).all(<[u8]>::is_empty)
        {
            other_width = Some(cells.len());
        }
        if rows == 0
            && !options.no_header
            && let Some(warning) = header_doubt(&names[..named], has_gap, cells.clone())
        {
            options.warnings.add(&stream.origin().uri, warning);
        }
        rows += 1;
        for (column, cell) in columns.iter_mut().zip(cells).filter(|it| it.0.is_open()) {
            let is_null =
                |cell: &&str| cell.is_empty() || options.nulls.iter().any(|it| it == cell);
            if let Some(cell) = str::from_utf8(cell).ok().filter(|it| !is_null(it)) {
                *column = weigh(*column, cell, dialect, options);
            }
        }
    }
    let has_commas = dialect.delimiter == b';' && columns.contains(&Evidence::Numbers(Comma));
    let is_pointed = |it: &Evidence| matches!(it, Evidence::Points | Evidence::Numbers(Point));
    let may_group = dialect.delimiter == b';' && (has_commas || !columns.iter().any(is_pointed));
    if !may_group {
        let settled = columns.iter_mut().filter(|it| **it == Evidence::PointOrGroup);
        settled.for_each(|it| *it = Evidence::Points);
    }
    let doubts = columns.iter().map(|&it| doubt(it, has_commas, options)).collect();
    let readings = columns.iter().map(|&it| reading(it, has_commas, may_group, options)).collect();
    Ok(Survey { readings, doubts, other_width })
}

/// The evidence after one more `cell`.
fn weigh(so_far: Evidence, cell: &str, dialect: Dialect, options: &CsvOptions) -> Evidence {
    if is_date(cell, &options.date_formats) {
        return Evidence::Dates(0);
    }
    match Evidence::of(cell, dialect.delimiter == b';') {
        Evidence::Dates(_) | Evidence::DayOrMonth | Evidence::Plain
            if !options.date_formats.is_empty() =>
        {
            Evidence::Neutral
        }
        Evidence::Neutral if so_far != Evidence::Nothing => so_far,
        evidence => evidence,
    }
}

/// `may_group` says that nothing rules out points between thousands in this file.
fn reading(evidence: Evidence, has_commas: bool, may_group: bool, options: &CsvOptions) -> Reading {
    let date_formats = match evidence {
        Evidence::Dates(group) if options.date_formats.is_empty() => {
            DATE_FORMATS[group].iter().map(|&it| it.into()).collect()
        }
        Evidence::Dates(_) | Evidence::Nothing => options.date_formats.clone(),
        _ => Vec::new(),
    };
    let found = match evidence {
        Evidence::Numbers(mark) => Some(mark),
        Evidence::Nothing | Evidence::Neutral | Evidence::CommaOrGroup => {
            has_commas.then_some(Comma)
        }
        _ => None,
    };
    let doubts_points = options.decimal_mark.is_none() && may_group && evidence.is_open();
    Reading {
        date_formats,
        decimal_mark: options.decimal_mark.or(found),
        doubts_points,
        has_met_doubt: false.into(),
    }
}

fn doubt(evidence: Evidence, has_commas: bool, options: &CsvOptions) -> Option<&'static str> {
    match evidence {
        Evidence::DayOrMonth => Some(
            "its dates could start with the day or the month: settle it with --date-format, \
             such as --date-format %d/%m/%Y",
        ),
        _ if options.decimal_mark.is_some() => None,
        Evidence::CommaOrGroup if !has_commas => Some(MARKS),
        Evidence::PointOrGroup => Some(MARKS),
        _ => None,
    }
}

/// A format must be able to read a date that it wrote.
fn check_format(format: &str) -> Result<()> {
    let written = strtime::format(format, &ZonedDateTime::UNIX_EPOCH);
    if written.is_ok_and(|it| is_date(&it, &[format])) {
        return Ok(());
    }
    Err(Error::config(format!(
        "--date-format {format:?} must give a day, a month and a year, as %d/%m/%Y does"
    )))
}
