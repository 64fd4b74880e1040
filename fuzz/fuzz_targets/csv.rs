#![no_main]

use bucketline_decode::{Format, Options};
use bucketline_fuzz::{Shared, pick};

libfuzzer_sys::fuzz_target!(|input: (Shared, u8, bool, &[u8])| {
    let (shared, delimiter, no_header, data) = input;
    let mut options = Options::default();
    options.csv.delimiter = pick(&[None, Some(b','), Some(b';'), Some(b' ')], delimiter);
    options.csv.no_header = no_header;
    shared.check(Format::Csv, options, data);
});
