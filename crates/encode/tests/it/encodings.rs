//! What all encodings have: a name, a frame around the records, and a size.

use bucketline_core::{Compression, ErrorKind};
use bucketline_encode::{Encoding, Format};

use crate::support::*;

#[test]
fn names_give_encodings() {
    for (name, extension, content_type) in [
        ("a.ndjson", ".ndjson", "application/x-ndjson"),
        ("a.b.JSONL", ".jsonl", "application/x-ndjson"),
        ("a.json", ".json", "application/json"),
        ("a.csv", ".csv", "text/csv; charset=utf-8"),
        ("a.Txt", ".txt", "text/plain; charset=utf-8"),
        ("a.ndjson.gz", ".ndjson.gz", "application/gzip"),
        ("a.json.zst", ".json.zst", "application/zstd"),
    ] {
        let encoding = Encoding::from_name(name).unwrap();
        assert_eq!((&*encoding.extension(), encoding.content_type()), (extension, content_type));
    }
    for name in ["json", "a.gz", "a.json/", "a.parquet.gz", "a.geojson"] {
        assert_eq!(Encoding::from_name(name), None, "{name}");
    }
}

#[test]
fn wrong_settings_are_refused() {
    assert_eq!("JSONL".parse(), Ok(Format::Jsonl));
    assert_eq!("orc".parse::<Format>().unwrap_err().kind(), ErrorKind::Config);
    let error = Encoding::new(Format::Json, Some(Compression::Snappy)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
}

#[test]
fn objects_without_records_are_valid() {
    for (extension, expected) in [
        (".ndjson", ""),
        (".ndjson.gz", ""),
        (".ndjson.zst", ""),
        (".json", "[]\n"),
        (".json.gz", "[]\n"),
    ] {
        let stored = encode(encoder(extension), [events(0)]);
        assert_eq!(stored.is_empty(), extension == ".ndjson");
        assert_eq!(decompress(extension, &stored), expected.as_bytes(), "{extension}");
    }
}

#[test]
fn json_records_pass_through() {
    let lines = "{\"a\": 1.50}\n{\"b\":9223372036854775809}\n";
    let array = "[\n{\"a\": 1.50},\n{\"b\":9223372036854775809}\n]\n";
    for (extension, expected) in [(".jsonl", lines), (".json", array)] {
        assert_eq!(written(encoder(extension), passed(lines)).unwrap(), expected);
    }
}

#[test]
fn chunks_of_any_size_give_the_same_text_in_order() {
    let batch = events(30_000);
    let expected: String = slices(&batch, 1).map(|row| text(&row)).collect();
    for extension in [".ndjson", ".ndjson.gz", ".ndjson.zst"] {
        for step in [20, 30_000] {
            let stored = encode(encoder(extension), slices(&batch, step));
            assert!(decompress(extension, &stored) == expected.as_bytes(), "{extension} {step}");
        }
    }
}

#[test]
fn the_size_is_known_within_a_tenth() {
    let all = events(60_000);
    let extensions = [".json", ".ndjson.gz", ".ndjson.zst", ".parquet"];
    for extension in extensions.into_iter().filter(|name| Encoding::from_name(name).is_some()) {
        for rows in [8_000, 25_000, 60_000] {
            let mut encoder = encoder(extension);
            slices(&all.slice(0, rows), 1000).for_each(|b| encoder.write(&b.into()).unwrap());
            let ratio = encoder.size() as f64 / encoder.finish().unwrap().concat().len() as f64;
            assert!((0.9..1.1).contains(&ratio), "{extension}, {rows} rows: {ratio}");
        }
    }
}
