#![no_main]

use std::sync::LazyLock;

use bucketline_decode::{Format, Options, Pattern, TextOptions};
use bucketline_fuzz::Shared;

/// Compiled once, since that takes far longer than reading an input.
static PATTERNS: LazyLock<[Pattern; 6]> = LazyLock::new(|| {
    ["^[0-9]", ";$", "^$", "(?<a>[0-9]+)?(?<body>.*)", "(?-u)(?<a>.)", "^(?<a>[^ ]*) (?<b>.)"]
        .map(|text| text.parse().expect("the patterns are valid"))
});

libfuzzer_sys::fuzz_target!(|input: (Shared, [u8; 3], &[u8])| {
    let (shared, choices, data) = input;
    let [begin, end, columns] = choices.map(|it| PATTERNS.get(usize::from(it % 10)).cloned());
    let text = TextOptions { begin, end, columns };
    shared.check(Format::Text, Options { text, ..Options::default() }, data);
});
