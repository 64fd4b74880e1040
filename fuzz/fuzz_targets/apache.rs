#![no_main]

use bucketline_decode::{Format, Options};
use bucketline_fuzz::{Shared, pick};

/// Random bytes seldom spell a time, so the lines may start with one.
const STARTS: [&str; 3] = [
    "",
    "::1 - - [02/Feb/2025:01:02:03 +0530] \"",
    "::1 - - [31/Dec/9999:23:59:59 -0000] \"-\" 200 ",
];

libfuzzer_sys::fuzz_target!(|input: (Shared, u8, Option<&str>, &[u8])| {
    let (shared, start, format, data) = input;
    let Ok(log_format) = format.map(str::parse).transpose() else { return };
    let lines = data.split_inclusive(|&byte| byte == b'\n');
    let data: Vec<_> = lines.flat_map(|line| [pick(&STARTS, start).as_bytes(), line]).collect();
    shared.check(Format::Apache, Options { log_format, ..Options::default() }, &data.concat());
});
