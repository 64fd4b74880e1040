//! The JSON of chunks: how each Arrow value is spelled, and the members of text that is known to be
//! valid.
//!
//! Nulls are explicit. Decimals are bare numbers, and floats have the fewest digits that read back
//! the same. NaN and the infinities are the strings `NaN`, `Infinity` and `-Infinity`. Binary is
//! base64. Dates, times and durations are in ISO 8601 form, and a timestamp with a zone is given in
//! UTC. A map is an object, whose keys are the text of their values. A string field marked with
//! [`JSON_TEXT_KEY`](crate::JSON_TEXT_KEY) gives the JSON that it holds; text there that is not
//! JSON stays a string.

mod layout;
mod number;
mod scalar;
mod scan;
mod short;
mod string;
mod tile;
mod time;
mod value;

pub use self::{
    layout::Layout,
    number::float_word,
    scan::{descend, members, text},
    string::unquote,
    value::{Binary, Writer, writer},
};
