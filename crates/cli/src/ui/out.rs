//! Lines on standard output. A closed pipe is an error value here, where `println!` would panic.

use std::{
    fmt::Display,
    io::{self, Write},
};

use serde::Serialize;

pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    line(serde_json::to_string(value)?)
}
