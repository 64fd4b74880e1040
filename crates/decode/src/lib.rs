//! Bytes to record chunks: CSV, JSON and Parquet, plain or compressed.
#![allow(missing_docs)]
mod input;
mod options;
use std::sync::Arc;
use bucketline_core::{Error, Position, Result};
use bucketline_schema::{Chunk, Columns, Shape};
pub use input::Input;
pub use options::{CsvOptions, Format, Limits, Options};
pub struct Splitter {}
impl Splitter {
    pub fn open(_uri: &str, _input: Arc<dyn Input>, _options: &Options, _constants: Vec<(String, Option<String>)>, _from: Position) -> Result<Self> { Err(Error::config("no decoder")) }
}
impl Iterator for Splitter {
    type Item = Result<Block>;
    fn next(&mut self) -> Option<Self::Item> { None }
}
pub struct Block {}
#[derive(Debug)]
pub enum Decoded { Chunk(Chunk), Misfit }
impl Block {
    pub fn size(&self) -> usize { 0 }
    pub fn end(&self) -> Position { Position::default() }
    pub fn is_json(&self) -> bool { false }
    pub fn observe(&self) -> Result<Shape> { Ok(Shape::default()) }
    pub fn decode(&self, _: &Columns) -> Result<Decoded> { Ok(Decoded::Misfit) }
    pub fn pass_through(&self) -> Result<Chunk> { Err(Error::config("no decoder")) }
}
