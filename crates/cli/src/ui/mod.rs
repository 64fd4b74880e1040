//! What people see: data on standard output, all else on standard error.

pub mod facts;
pub mod log;
pub mod out;
pub mod progress;
mod query;
pub mod reference;
pub mod report;
pub mod secrets;
pub mod table;
pub mod words;
