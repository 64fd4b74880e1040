#![no_main]

use bucketline_fuzz::pick;
use bucketline_layout::{Context, Partition, Predicate, Template, Values};

/// Bytes past ASCII stand for these, so that inputs get beyond the first brace.
const WORDS: [&str; 20] = [
    "{{",
    "}}",
    ".Date",
    ".StartedAt",
    ".Format \"",
    "2006-01",
    ".Resource",
    ".Record.a",
    "#{datetime:",
    "yyyy-MM-dd",
    "%SN%",
    "%FN%",
    "${",
    "record:value('/",
    "')",
    "file:fileName(",
    "file:pathElement(",
    "file:removeExtension(",
    "é",
    "/../",
];

libfuzzer_sys::fuzz_target!(|input: (&str, &[u8])| {
    let (value, bytes) = input;
    let word = |&byte: &u8| match byte.is_ascii() {
        true => char::from(byte).to_string(),
        false => pick(&WORDS, byte).to_owned(),
    };
    let text: String = bytes.iter().map(word).collect();
    let record = |_: &[String]| (!value.is_empty()).then(|| value.to_owned());
    let at = Context::at(Default::default());
    let context = Context { resource: "orders", run: "run", source: value, record: &record, ..at };
    if let Ok(template) = Template::parse(&text) {
        _ = template.render(&context, Values::Literal);
        _ = template.render(&context, Values::Escaped);
    }
    if let Ok(predicate) = text.parse::<Predicate>() {
        _ = predicate.holds(&context);
    }
    if let Ok(folders) = Partition::parse(&text).and_then(|it| it.render(&context)) {
        assert!(!folders.starts_with('/') && folders.split('/').all(|it| it != ".."), "{folders}");
    }
});
