use bucketline_core::{Error, Result};
use bucketline_schema::{Columns, Shape};

use super::{
    CsvFramer, Dialect,
    field::bare,
    rows::rows,
    survey::{Survey, survey},
    written,
};
use crate::{
    CsvOptions,
    block::Origin,
    stored::distinct,
    table::{NullWords, unique_names},
    text::{self, Stream, Text},
};

/// The bytes of blank lines that are held back while waiting for a first row.
const MAX_LEADING_BLANKS: usize = 4096;

/// How to read the rows of one object.
#[derive(Default)]
pub(super) struct Header {
    pub dialect: Dialect,
    pub options: CsvOptions,
    pub nulls: NullWords,
    pub names: Vec<String>,
    /// The columns up to the last that has a name. Those after it count only if they hold values.
    pub named: usize,
    pub survey: Survey,
    /// The columns, if their types are known.
    pub written: Option<Columns>,
    pub uri: String,
}

impl Header {
    /// Names the columns after the first row that is not blank, which it takes unless it is data.
    pub fn read(stream: &mut Stream, mut dialect: Dialect, options: &CsvOptions) -> Result<Self> {
        if options.column_limit == Some(0) {
            return Err(Error::config("--column-limit must be at least 1"));
        }
        let mut names = Vec::new();
        if let Some(row) = first_row(stream, dialect, options)? {
            if options.no_header {
                names.resize(row.names.len(), String::new());
            } else {
                stream.take(row.end);
                names = row.names;
                dialect.is_spaced |= row.is_spaced;
            }
        }
        let header = Self { dialect, options: options.clone(), ..Self::default() };
        let header = Self {
            uri: stream.origin().uri.clone(),
            nulls: NullWords::new(&options.nulls),
            ..header
        };
        if let Some(types) = &options.types {
            let names = distinct(&Vec::from_iter(&names)).to_vec();
            let survey = Survey::standard(names.len());
            let written = Some(written::columns(&names, types)?);
            return Ok(Self { named: names.len(), names, survey, written, ..header });
        }
        let named = names.iter().rposition(|it| !it.is_empty()).map_or(names.len(), |at| at + 1);
        let has_gap = !options.no_header && names[..named].iter().any(String::is_empty);
        let names = unique_names(&names);
        let survey = survey(stream, dialect, options, &names, named, has_gap)?;
        Ok(Self { names, named, survey, ..header })
    }
}

struct FirstRow {
    names: Vec<String>,
    end: usize,
    /// Whether a space follows each delimiter.
    is_spaced: bool,
}

fn first_row(
    stream: &mut Stream,
    dialect: Dialect,
    options: &CsvOptions,
) -> Result<Option<FirstRow>> {
    let origin = stream.origin().clone();
    loop {
        let mut framer = CsvFramer::new(Header { dialect, ..Header::default() }.into());
        let cut = text::next_cut(stream, &mut framer, u64::MAX)?;
        match first_row_in(&stream.peek(cut), dialect, options, &origin)
            .map_err(|it| it.context(&origin.uri))?
        {
            // Without a header, blank lines may turn out to be the nulls of a single column.
            None if options.no_header
                && (1..MAX_LEADING_BLANKS).contains(&cut)
                && !stream.has_ended() =>
            {
                stream.fill()?
            }
            None if cut > 0 => _ = stream.take(cut),
            row => return Ok(row),
        }
    }
}

fn first_row_in(
    text: &Text,
    dialect: Dialect,
    options: &CsvOptions,
    origin: &Origin,
) -> Result<Option<FirstRow>> {
    let dialect = Dialect { is_spaced: dialect.is_spaced || !options.no_header, ..dialect };
    let (bytes, limit) = (&*text.bytes, origin.limits.max_columns);
    let most = options.column_limit.unwrap_or(usize::MAX).min(limit.saturating_add(1));
    let is_filler = |byte: &u8| {
        byte.is_ascii_whitespace() || (*byte == dialect.delimiter && !options.no_header)
    };
    let mut rows = rows(bytes, dialect, most);
    let row = rows
        .find(|it| !it.as_ref().is_ok_and(|it| bytes[it.0.range.clone()].iter().all(is_filler)));
    let Some(row) = row else { return Ok(None) };
    let (row, fields) = row.map_err(|(start, cause)| text.invalid(start, cause))?;
    if fields.len() > limit {
        return Err(text.invalid(row.range.start, Shape::too_wide(limit)));
    }
    let line = text.prefix(bytes.len().min(row.range.end + 1));
    let source = line.as_str()?;
    if source[row.range.start..].contains('\0') && !options.no_header {
        return Err(text.invalid(
            row.range.start,
            "the header holds NUL bytes: if it is text, name its --encoding, such as utf-16le",
        ));
    }
    let is_spaced = fields.len() > 1
        && dialect.delimiter != b' '
        && fields[1..].iter().all(|it| bytes.get(it.start()) == Some(&b' '));
    let names =
        fields.iter().map(|&it| bare(it, bytes, dialect).text(source, dialect.quote).into());
    Ok(Some(FirstRow { names: names.collect(), end: source.len(), is_spaced }))
}
