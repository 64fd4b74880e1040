#![no_main]

use bucketline_decode::{Format, Options};
use bucketline_fuzz::Shared;

libfuzzer_sys::fuzz_target!(|input: (Shared, &[u8])| {
    let (shared, data) = input;
    shared.check(Format::Json, Options::default(), data);
});
