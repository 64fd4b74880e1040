//! Delimiters, quotes and escapes, as flags spell them.

/// A character that can be turned off.
#[derive(Clone, Copy)]
pub struct Mark(pub Option<u8>);

pub fn mark(text: &str) -> Result<Mark, &'static str> {
    match text.as_bytes() {
        [byte] => Ok(Mark(Some(*byte))),
        _ if text.eq_ignore_ascii_case("none") => Ok(Mark(None)),
        _ => Err("it must be one ASCII character, or 'none'"),
    }
}

pub fn delimiter(text: &str) -> Result<String, &'static str> {
    match text {
        "" => Err("it must not be empty"),
        _ if text == "\\t" || text.eq_ignore_ascii_case("tab") => Ok("\t".into()),
        _ => Ok(text.into()),
    }
}

pub fn character(text: &str) -> Result<u8, &'static str> {
    match delimiter(text)?.as_bytes() {
        [byte] => Ok(*byte),
        _ => Err("it must be one ASCII character, or 'tab'"),
    }
}
