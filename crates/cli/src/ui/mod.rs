//! What people see: data on standard output, all else on standard error.

pub mod log;
pub mod out;
pub mod progress;
pub mod reference;
pub mod report;
pub mod table;
pub mod words;
