//! Record chunks, and type inference that never changes a value.
#![allow(missing_docs)]
mod chunk;

use arrow_schema::{Field, Schema, SchemaRef};
use bucketline_core::Result;
pub use chunk::{Chunk, JSON_TEXT_KEY, JsonLines};

#[derive(Clone, Debug, Default)]
pub struct Shape {}
impl Shape {
    pub fn merge(&mut self, _other: Shape) -> Result<()> { Ok(()) }
    pub fn resolve(&self, _: &Overrides) -> Result<Columns> { Ok(Columns {}) }
}
#[derive(Clone, Debug, Default)]
pub struct Overrides {}
impl Overrides {
    pub fn set_type(&mut self, _: &str) -> Result<()> { Ok(()) }
    pub fn from_schema_text(_: &str) -> Result<Self> { Ok(Self {}) }
    pub fn is_empty(&self) -> bool { true }
}
#[derive(Clone, Debug, PartialEq)]
pub struct Columns {}
impl Columns {
    pub fn arrow(&self) -> SchemaRef { Schema::empty().into() }
    pub fn to_text(&self) -> String { String::new() }
}
pub fn type_name(field: &Field) -> String { field.data_type().to_string() }
