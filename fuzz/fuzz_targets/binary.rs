#![no_main]

use bucketline_decode::{BinaryLayout, BinaryOptions, ByteOrder, Format, Options};
use bucketline_fuzz::{Shared, pick};

const TYPES: [&str; 12] = [
    "byte",
    "short",
    "integer",
    "long",
    "unsigned byte",
    "unsigned long",
    "float",
    "double",
    "string",
    "string(3)",
    "bytes(2)",
    "skip(1)",
];

libfuzzer_sys::fuzz_target!(|input: (Shared, bool, &[u8], &[u8])| {
    let (shared, is_little, types, data) = input;
    _ = String::from_utf8_lossy(types).parse::<BinaryLayout>();
    let fields =
        ('a'..='z').zip(types).map(|(name, &it)| format!("{name}: {}\n", pick(&TYPES, it)));
    let layout = fields.collect::<String>().parse().ok();
    let byte_order = if is_little { ByteOrder::Little } else { ByteOrder::Big };
    let binary = BinaryOptions { layout, byte_order };
    shared.check(Format::Binary, Options { binary, ..Options::default() }, data);
});
