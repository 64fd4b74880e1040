//! Avro, written byte by byte.

use serde_json::Value;

const MARKER: &[u8] = b"0123456789abcdef";

pub fn long(value: i64) -> Vec<u8> {
    let (mut rest, mut bytes) = (((value << 1) ^ (value >> 63)) as u64, Vec::new());
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    [bytes, vec![rest as u8]].concat()
}

pub fn sized(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&long(bytes.as_ref().len() as i64), bytes.as_ref()].concat()
}

/// A container file. Each block is its number of records and its stored bytes.
pub fn file(schema: &Value, codec: &str, blocks: &[(i64, Vec<u8>)]) -> Vec<u8> {
    let entries = ["avro.schema", &schema.to_string(), "avro.codec", codec].map(sized).concat();
    let mut file = [b"Obj\x01", &long(2)[..], &entries, &long(0), MARKER].concat();
    for (count, bytes) in blocks {
        file.extend([&long(*count), &sized(bytes), MARKER].concat());
    }
    file
}
