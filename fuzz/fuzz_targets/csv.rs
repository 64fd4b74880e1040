#![no_main]

use bucketline_decode::{Format, Options};
use bucketline_fuzz::{Shared, pick};

libfuzzer_sys::fuzz_target!(|input: (Shared, u8, [bool; 4], &[u8])| {
    let (shared, delimiter, [no_header, trim, has_comments, has_limit], data) = input;
    let mut options = Options::default();
    options.csv.delimiter = pick(&[None, Some(b','), Some(b';'), Some(b' ')], delimiter);
    options.csv.no_header = no_header;
    options.csv.trim = trim;
    options.csv.comment = has_comments.then_some(b'#');
    options.csv.column_limit = has_limit.then_some(2);
    shared.check(Format::Csv, options, data);
});
