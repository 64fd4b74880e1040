use arrow_buffer::MutableBuffer;
use bucketline_core::{Error, Result};
use bucketline_schema::{Columns, Shape};

use super::{
    CsvFramer, Dialect,
    rows::{Field, Form, STILL_TEXT, rows},
    survey::{Survey, survey},
    written,
};
use crate::{
    CsvOptions,
    block::Origin,
    stored::distinct,
    table::unique_names,
    text::{self, Stream, Text},
};

/// The bytes of blank lines that are held back while waiting for a first row.
const MAX_LEADING_BLANKS: usize = 4096;

/// How to read the rows of one object.
#[derive(Default)]
pub(super) struct Header {
    pub dialect: Dialect,
    pub options: CsvOptions,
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
        let header = Self { uri: stream.origin().uri.clone(), ..header };
        if let Some(types) = &options.types {
            let names = distinct(&Vec::from_iter(&names)).to_vec();
            let survey =
                Survey { readings: vec![Default::default(); names.len()], ..header.survey };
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
    let is_spaced = dialect.is_spaced || !options.no_header;
    let (bytes, limit) = (&*text.bytes, origin.limits.max_columns);
    let mut rows = rows(bytes, Dialect { is_spaced, ..dialect });
    while rows.skip_comments() < bytes.len() {
        let (start, mut again) = (rows.at, rows.clone());
        let invalid = |cause| text.invalid(start, cause);
        let count =
            rows.read(&mut []).map_err(invalid)?.min(options.column_limit.unwrap_or(usize::MAX));
        let end = rows.at.min(bytes.len());
        let is_filler = |byte: &u8| {
            byte.is_ascii_whitespace() || (*byte == dialect.delimiter && !options.no_header)
        };
        if bytes[start..end].iter().all(is_filler) {
            continue;
        } else if count > limit {
            return Err(text.invalid(start, Shape::too_wide(limit)));
        }
        let mut fields = vec![Field::default(); count];
        again.read(&mut fields).map_err(invalid)?;
        let row = text.prefix(end);
        let source = row.as_str()?;
        if source[start..].contains('\0') && !options.no_header {
            return Err(invalid(
                "the header holds NUL bytes: if it is text, name its --encoding, such as utf-16le",
            ));
        }
        let is_spaced = count > 1 && fields[1..].iter().all(|it| follows_space(it, bytes));
        let names = fields.iter_mut().map(|field| {
            let mut name = MutableBuffer::new(0);
            field.trim(bytes, true);
            field.unescape(source, &mut name);
            String::from_utf8(name.to_vec()).expect(STILL_TEXT)
        });
        return Ok(Some(FirstRow {
            names: names.collect(),
            end,
            is_spaced: is_spaced && dialect.delimiter != b' ',
        }));
    }
    Ok(None)
}

fn follows_space(field: &Field, bytes: &[u8]) -> bool {
    let first = if field.form == Form::Bare { field.start } else { field.start - 2 };
    bytes.get(first) == Some(&b' ')
}
