#![no_main]

use bucketline_decode::{Format, Options, XmlOptions};
use bucketline_fuzz::{Shared, pick};

/// Random bytes seldom nest rightly, so half of the inputs are put together from these.
const PIECES: [&str; 24] = [
    "<a>",
    "</a>",
    "<b>",
    "</b>",
    "<a/>",
    "<b/>",
    "<a>1</a>",
    "<b>x</b>",
    "<a b='01'>",
    "1",
    "x",
    "<b a=\"&e;\">",
    "<a xsi:nil='true'/>",
    "<n:a>true</n:a>",
    "<_text>2</_text>",
    "<![CDATA[<]]>",
    "<!--<a>-->",
    "&e;",
    "&#65;",
    "\r\n",
    "2025-01-01",
    "</o><o>",
    "<a><b>2.5</b></a>",
    "é",
];

libfuzzer_sys::fuzz_target!(|input: (Shared, [u8; 2], [bool; 4], &[u8])| {
    let (shared, [record, column], [array, no_attributes, keep_names, in_pieces], data) = input;
    let column = pick(&[None, None, Some("a=a/b"), Some("a/@b")], column);
    let xml = XmlOptions {
        record: pick(&[None, Some("a"), Some("/r/o"), Some("o/b")], record).map(Into::into),
        arrays: array.then(|| "a".into()).into_iter().collect(),
        columns: column.iter().map(|it| it.parse().expect("the paths are valid")).collect(),
        no_attributes,
        keep_names,
    };
    let pieces: String = data.iter().map(|&byte| pick(&PIECES, byte)).collect();
    let document = format!("<!DOCTYPE r [<!ENTITY e 'é&#38;'>]><r><o>{pieces}</o></r>");
    let data = if in_pieces { document.as_bytes() } else { data };
    shared.check(Format::Xml, Options { xml, ..Options::default() }, data);
});
