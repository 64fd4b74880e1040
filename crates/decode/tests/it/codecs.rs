use std::{io::Write, sync::Arc};

use bucketline_core::{Error, Position};
use bucketline_decode::{Options, Splitter};

use crate::support::{Case, Probe, case, gzip};

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn three_members(compress: fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    (1..=3).flat_map(|n| compress(format!("{{\"n\":{n}}}\n").as_bytes())).collect()
}

#[test]
fn every_member_is_read_whatever_the_name() {
    for compress in [gzip, zstd, bzip2, <[u8]>::to_vec, |bytes: &[u8]| gzip(&gzip(bytes))] {
        for name in ["m.gz", "m.jsonl", "m.csv.zst", "m.parquet"] {
            case(name, three_members(compress)).gives("n: int64", &["[1]", "[2]", "[3]"]);
        }
    }
}

#[test]
fn truncation_is_an_error() {
    for compress in [gzip, zstd, bzip2] {
        let whole = three_members(compress);
        for missing in [1, 4, 9] {
            case("m.gz", &whole[..whole.len() - missing]).fails(&["m.gz", "truncated"]);
        }
    }
}

#[test]
fn a_header_may_start_like_a_magic_number() {
    case("t", "BZh9,x\n1,2\n").gives("BZh9: int64; x: int64", &["[1,2]"]);
    case("t", "PAR1,PAR2\n1,2\n").gives("PAR1: int64; PAR2: int64", &["[1,2]"]);
    case("t.csv", "[id],x\n1,2\n").gives("\"[id]\": int64; x: int64", &["[1,2]"]);
}

#[test]
fn an_empty_object_has_no_blocks() {
    for name in ["e.csv", "e.json", "e.parquet", "e"] {
        for content in [Vec::new(), gzip(b"")] {
            assert!(case(name, content).blocks(None).unwrap().is_empty());
        }
    }
}

#[test]
fn a_fault_of_the_input_passes_unchanged_even_after_the_last_byte() {
    for compress in [gzip, zstd, bzip2, <[u8]>::to_vec] {
        let bytes = three_members(compress);
        for at in [0, 15, bytes.len() as u64] {
            let fault = Error::corrupt("the checksum differs");
            let input = Probe { fault: Some((at, fault.clone())), ..Probe::new(bytes.clone()) };
            let error = Case::default().split("m", Arc::new(input), Position::default());
            assert_eq!(error.unwrap_err(), fault);
        }
    }
}

#[test]
fn a_pipe_yields_its_whole_records_before_it_is_read_again() {
    for (text, whole) in [("{}\n", 3), ("{\"a\":1}\n{\"a\"", 8), ("a,b\n1,2\n3", 8), ("[{},{", 4)] {
        let fault = Some((text.len() as u64, Error::unavailable("this read would block")));
        let input = Arc::new(Probe { step: Some(1000), fault, ..Probe::new(text) });
        let blocks = Splitter::open("-", input, &Options::default(), vec![], Position::default());
        assert_eq!(blocks.unwrap().next().unwrap().unwrap().end().offset, whole);
    }
}
