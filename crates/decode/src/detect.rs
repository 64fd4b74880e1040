//! Tells the format of an object from its name and first bytes, or says that it cannot.

use bucketline_core::Result;

use crate::{Format, Options, codec::EXTENSIONS, text::Stream};

pub(crate) const AVRO_MAGIC: &[u8] = b"Obj\x01";
const PARQUET_MAGIC: &[u8] = b"PAR1\x15";

/// The last extension that is not that of a codec or the number of a rotated log, in lower case.
pub(crate) fn extension(uri: &str) -> String {
    let name = uri.rsplit('/').next().unwrap_or(uri).to_ascii_lowercase();
    let extensions = name.split_once('.').map_or("", |(_, extensions)| extensions);
    let is_number = |it: &str| it.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    let mut extensions = extensions.rsplit('.').filter(|it| !EXTENSIONS.contains(it));
    let found = extensions.find(|it| !is_number(it)).unwrap_or_default();
    found.split('-').next().unwrap_or_default().to_owned()
}

/// The format that an extension stands for, beyond doubt.
pub(crate) fn named(extension: &str) -> Option<Format> {
    extension.parse().ok().filter(|format| !matches!(format, Format::Binary | Format::Text))
}

/// The stream in UTF-8 if it may be text, and its format if that is already beyond doubt.
pub(crate) fn transcode(
    mut stream: Stream,
    named: Option<Format>,
    options: &Options,
) -> Result<(Stream, Option<Format>)> {
    match beyond_doubt(&mut stream, named, options)? {
        known @ Some(Format::Parquet | Format::Avro | Format::Binary) => Ok((stream, known)),
        known => Ok((stream.into_utf8(options.encoding)?, known)),
    }
}

/// The format that the user chose, or one that is not text.
fn beyond_doubt(
    stream: &mut Stream,
    named: Option<Format>,
    options: &Options,
) -> Result<Option<Format>> {
    Ok(match (options.format, named.or(by_options(options))) {
        (Some(chosen), _) | (_, Some(chosen @ Format::Binary)) => Some(chosen),
        _ if stream.starts_with(PARQUET_MAGIC)? => Some(Format::Parquet),
        _ => stream.starts_with(AVRO_MAGIC)?.then_some(Format::Avro),
    })
}

/// The format that some of the user's options belong to.
fn by_options(options: &Options) -> Option<Format> {
    let choices = [
        #[cfg(feature = "binary")]
        (options.binary.layout.is_some(), Format::Binary),
        #[cfg(feature = "xml")]
        (options.xml.record.is_some(), Format::Xml),
        #[cfg(feature = "apache")]
        (options.log_format.is_some(), Format::Apache),
        #[cfg(feature = "text")]
        (options.text.is_set(), Format::Text),
        (options.json.path.is_some(), Format::Json),
        (options.csv.delimiter.is_some() || options.csv.no_header, Format::Csv),
    ];
    choices.into_iter().find_map(|(is_set, format)| is_set.then_some(format))
}

/// The format of text. JSON is known by its first bytes whatever its name, unless that is `.txt`.
pub(crate) fn by_text(stream: &mut Stream, extension: &str, options: &Options) -> Result<Format> {
    let hint = named(extension).or(by_options(options));
    if matches!(extension, "txt" | "text") {
        return Ok(hint.unwrap_or(Format::Text));
    }
    stream.skip_bom()?;
    let marks = |head: &[u8]| {
        let mut marks = head.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
        (marks.next(), marks.next())
    };
    let head =
        stream.head(|head| !matches!(marks(head), (None, _) | (Some(b'{' | b'[' | b'<'), None)))?;
    let is_log = extension == "log";
    match (marks(head), hint) {
        (_, Some(Format::Text)) => Ok(Format::Text),
        ((Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')), _) => Ok(Format::Json),
        (_, Some(hint)) => Ok(hint),
        // White space alone holds no records.
        ((None, _), _) => Ok(Format::Json),
        ((Some(b'{' | b'['), _), _) if !is_log => Ok(Format::Json),
        ((Some(b'<'), Some(b'?' | b'!' | b'A'..=b'z')), _) if !is_log => Ok(Format::Xml),
        _ => by_first_line(stream, is_log),
    }
}

fn by_first_line(stream: &mut Stream, is_log: bool) -> Result<Format> {
    let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let head = stream.head(|head| head.trim_ascii_start().iter().any(is_end))?;
    let line = head.trim_ascii_start().split(is_end).next().unwrap_or_default();
    let line = String::from_utf8_lossy(line);
    #[cfg(feature = "apache")]
    if crate::LogFormat::default().matches(&line) {
        return Ok(Format::Apache);
    }
    // Pairs, and bytes that are not text, make no header row.
    let is_foreign = |it: char| it == '=' || (it.is_control() && it != '\t');
    let is_header = !line.contains(is_foreign) || line.starts_with("sep=");
    if is_header && !is_log && line.contains([',', ';', '\t', '|']) {
        return Ok(Format::Csv);
    }
    Err(stream.origin().invalid(
        "its name and first bytes do not tell its format: \
         choose one with --from csv, json, xml, apache, kv, text or binary",
    ))
}
