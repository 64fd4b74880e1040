//! Numbers in sentences.

use indicatif::{DecimalBytes, HumanCount};

pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

pub fn objects(number: u64, bytes: u64) -> String {
    format!("{} ({})", count(number, "object"), DecimalBytes(bytes))
}
