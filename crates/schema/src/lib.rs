//! Record chunks, and type inference that never changes a value. This crate does no I/O.
//!
//! A decoder notes each column's values in a [`Seen`], and a block's columns in a [`Shape`].
//! Shapes merge, and resolve with the user's [`Overrides`] to [`Columns`]: for each column, the
//! [`Kind`] in which all its values keep their meaning. [`Number`] and [`Moment`] say which text
//! is a number or a time. Decoded records travel as [`Chunk`]s. Once columns are published their
//! types stay, and [`OnDrift`] says what becomes of values that do not fit. [`json`] spells a
//! chunk's values as JSON.
//!
//! ```
//! use bucketline_schema::{Overrides, Seen, Shape};
//!
//! let column = |name: &str, cells: [&str; 2]| {
//!     let mut seen = Seen::default();
//!     cells.iter().for_each(|cell| seen.see_cell(cell));
//!     (name.to_owned(), seen)
//! };
//! let shape = Shape::new([column("zip", ["10115", "00412"]), column("kg", ["2", "0.5"])], 100)?;
//! assert_eq!(shape.resolve(&Overrides::default())?.to_text(), "zip: string\nkg: float64\n");
//! # Ok::<(), bucketline_core::Error>(())
//! ```

mod arrays;
mod chunk;
mod columns;
mod digits;
mod drift;
pub mod json;
mod kind;
mod moment;
mod number;
mod overrides;
mod scalars;
mod seen;
mod shape;
mod spelling;
mod stored;

pub use arrays::{Lists, nulls_of, per_second};
pub use chunk::{AVRO_NAME_KEY, Chunk, JSON_TEXT_KEY, JsonLines};
pub use columns::{Column, Columns, Rule};
pub use digits::{short_float, short_integer};
pub use drift::{OnDrift, RESCUED, column_change};
pub use kind::{Kind, UTC};
pub use moment::Moment;
pub use number::{MAX_DECIMAL_DIGITS, Number};
pub use overrides::Overrides;
pub use scalars::{Class, parse_bool};
pub use seen::{MAX_OBJECT_KEYS, Seen, XML_TEXT_KEY};
pub use shape::Shape;
pub use spelling::type_name;
pub use stored::{append, first_bytes, trim_sign};
