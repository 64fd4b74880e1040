#![no_main]

use bucketline_decode::{Format, KvOptions, Options};
use bucketline_fuzz::{Shared, pick};

libfuzzer_sys::fuzz_target!(|input: (Shared, [u8; 4], bool, &[u8])| {
    let (shared, [pair, value, quote, escape], flags, data) = input;
    let kv = KvOptions {
        pair_delimiter: pick(&[None, Some("&"), Some(", "), Some("é")], pair).map(Into::into),
        value_delimiter: pick(&["=", ": ", "→", "\"", "\t"], value).into(),
        quote: pick(&[Some(b'"'), Some(b'\''), None], quote),
        escape: pick(&[Some(b'\\'), Some(b'"'), None], escape),
        flags,
    };
    shared.check(Format::Kv, Options { kv, ..Options::default() }, data);
});
