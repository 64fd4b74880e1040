//! Inputs of one format or codec.

use std::io::Write;

use bucketline_decode::Format;

use super::{Case, case};

pub fn binary(layout: &str, content: impl AsRef<[u8]>) -> Case {
    case("in.bin", content).with(|it| it.binary.layout = Some(layout.parse().unwrap()))
}

pub fn pairs(content: impl AsRef<[u8]>) -> Case {
    case("in", content).with(|it| it.format = Some(Format::Kv))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
