//! Record chunks, and type inference that never changes a value.

mod chunk;

pub use chunk::{Chunk, JSON_TEXT_KEY, JsonLines};
