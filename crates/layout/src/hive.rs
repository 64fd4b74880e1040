//! `key=value` folders, spelled as Hive, Spark and DuckDB spell them.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// The value that stands for null.
pub const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// Spells a value for a folder name. The result holds no `/` and is never `.` or `..`.
///
/// Unlike Hive, it keeps the empty string, the text of [`NULL`] and the word `null`, which some
/// readers take for null, apart from null.
pub fn escape(value: Option<&str>) -> String {
    let Some(value) = value else { return NULL.into() };
    let ambiguous = matches!(value, "." | ".." | NULL) || value.eq_ignore_ascii_case("null");
    let mut escaped = String::with_capacity(value.len());
    for (at, c) in value.char_indices() {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) || (ambiguous && at == 0) {
            escaped.push_str(percent_encoding::percent_encode_byte(c as u8));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The value that [`escape`] spelled as `text`.
pub fn unescape(text: &str) -> Option<String> {
    (text != NULL).then(|| decode(text))
}

/// The columns that the `key=value` folders of an object's name hold, outermost first.
/// What follows the last `/` is the object itself, and is not looked at.
pub fn columns(name: &str) -> Vec<(String, Option<String>)> {
    let pairs = crate::split_folder(name).0.split('/').filter_map(|folder| folder.split_once('='));
    let named = pairs.filter(|(key, _)| !key.is_empty());
    named.map(|(key, value)| (decode(key), unescape(value))).collect()
}

/// Escapes that spell no UTF-8 were not escapes, so such text stays as it is.
fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text)).into_owned()
}
