//! Names, codecs, framing and size estimates.

use std::io::Read;

use bucketline_core::{Compression, ErrorKind};
use bucketline_encode::{Encoding, Format};
use bucketline_schema::{Chunk, JsonLines};
use proptest::{collection::vec, prelude::*};

use crate::support::*;

/// Reads only the first gzip member, and checks that nothing follows it.
fn decompress(extension: &str, mut stored: &[u8]) -> Vec<u8> {
    if extension.ends_with(".zst") {
        return zstd::decode_all(stored).unwrap();
    }
    if !extension.ends_with(".gz") {
        return stored.to_vec();
    }
    let mut text = Vec::new();
    flate2::bufread::GzDecoder::new(&mut stored).read_to_end(&mut text).unwrap();
    assert!(stored.is_empty());
    text
}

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
        let mut encoder = encoder(extension);
        encoder.write(&Chunk::Json(JsonLines::from_checked(lines.into(), 2))).unwrap();
        assert_eq!(encoder.finish().unwrap().concat(), expected.as_bytes());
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

#[test]
fn gzip_holds_matches_of_every_length_and_distance() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut text: Vec<u8> = (0..70_000).map(|_| random.u8(..)).collect();
    for length in (1..300).cycle().take(6000) {
        let farthest = 1 << random.u32(0..=16);
        let distance = random.usize(1..=farthest);
        (0..length).for_each(|_| text.push(text[text.len() - distance]));
        text.extend((0..random.usize(..9)).map(|_| random.u8(..)));
    }
    let mut encoder = encoder(".ndjson.gz");
    encoder.write(&Chunk::Json(JsonLines::from_checked(text.clone().into(), 1))).unwrap();
    let stored = encoder.finish().unwrap().concat();
    assert!(stored.len() < text.len() / 2);
    assert!(decompress(".gz", &stored) == text);
}

#[test]
fn gzip_holds_text_of_every_short_length_and_the_longest_matches() {
    let mut random = fastrand::Rng::with_seed(7);
    for length in (0..100).chain(32_760..32_810).chain([98_305, 620_000]) {
        let letters = [&b"a"[..], b"ab ", b"0123456789,"][length % 3];
        let text: Vec<_> = (0..length).map(|_| letters[random.usize(..letters.len())]).collect();
        let mut encoder = encoder(".ndjson.gz");
        encoder.write(&Chunk::Json(JsonLines::from_checked(text.clone().into(), 1))).unwrap();
        assert!(decompress(".gz", &encoder.finish().unwrap().concat()) == text, "{length}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn compressed_text_comes_back_across_flushes(
        parts in vec((vec(any::<u8>(), 0..300), 1..200usize, any::<bool>()), 0..8),
    ) {
        for extension in [".ndjson.gz", ".ndjson.zst"] {
            let (mut encoder, mut expected) = (encoder(extension), Vec::new());
            for (bytes, times, flush) in &parts {
                let text = bytes.repeat(*times);
                expected.extend_from_slice(&text);
                encoder.write(&Chunk::Json(JsonLines::from_checked(text.into(), 1))).unwrap();
                if *flush {
                    encoder.flush().unwrap();
                }
            }
            prop_assert!(decompress(extension, &encoder.finish().unwrap().concat()) == expected);
        }
    }
}
