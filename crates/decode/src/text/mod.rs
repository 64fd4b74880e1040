//! What text formats share: buffering, cutting at record boundaries, and errors with a line.

mod cursor;
mod encoding;
mod framing;
mod key;
pub(crate) mod lanes;
mod options;
mod records;
mod stream;
mod strings;
mod tape;

pub(crate) use cursor::Cursor;
pub use encoding::Encoding;
pub(crate) use framing::{Framer, blocks, check_record_size, next_block, next_cut, past};
pub(crate) use key::{Key, KeyGuesses};
pub use options::{CsvOptions, DecimalMark, JsonOptions, Warnings};
pub(crate) use records::Text;
pub use stream::HEAD_SIZE;
pub(crate) use stream::{Feed, Stream, unreadable};
pub(crate) use strings::{compact, hex, plain_length, quote};
pub(crate) use tape::Tape;
