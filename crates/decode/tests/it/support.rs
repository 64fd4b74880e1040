//! What tests in several files need.

pub mod avro;
mod case;
mod inputs;
mod probe;
mod random;
mod rows;

pub use self::{case::*, inputs::*, probe::*, random::*, rows::*};
