//! The spool, through its public API.

use std::{fs, io::Read, path::Path};

use bucketline_core::{Error, ErrorKind};
use bucketline_spool::{Ending, Producer, Segment, Spool};

fn record(folder: &Path, limit: u64, command: &str) -> (Spool, Segment) {
    let mut spool = Spool::open(folder, limit).unwrap();
    let segment = spool.record(Producer::command(command.into()), Ok).unwrap();
    (spool, segment)
}

/// All that can be read, and the kind of the error that ends it.
fn read(mut reader: impl Read) -> (String, Option<ErrorKind>) {
    let mut text = String::new();
    let error = reader.read_to_string(&mut text).err();
    (text, error.map(|error| Error::from(error).kind()))
}

#[test]
fn only_a_producer_that_succeeds_is_whole_for_a_later_process() {
    let cases = [
        ("printf 12", None, Ending::Whole),
        ("printf 12; exit 7", Some(ErrorKind::NotFound), Ending::Cut),
    ];
    for (command, error, ending) in cases {
        let folder = tempfile::tempdir().unwrap();
        let (spool, segment) = record(folder.path(), 1000, command);
        assert_eq!(read(segment.read(None, None)), ("12".into(), error));
        drop(spool);
        let spool = Spool::open(folder.path(), 1000).unwrap();
        assert_eq!(spool.left()[0].ending(), Some(ending));
        assert_eq!(read(spool.left()[0].read(None, None)), ("12".into(), error));
    }
}

#[test]
fn a_full_spool_holds_the_producer_until_space_is_released() {
    let folder = tempfile::tempdir().unwrap();
    let (_spool, segment) = record(folder.path(), 320, "seq 1000");
    let mut all = String::new();
    loop {
        let (text, error) = read(segment.read(Some(0..all.len() as u64), None));
        assert!(text.len() <= 320);
        all += &text;
        if error.is_none() {
            break;
        }
        segment.release(0..all.len() as u64).unwrap();
    }
    assert_eq!(all, (1..=1000).map(|n| format!("{n}\n")).collect::<String>());
    assert_eq!(read(segment.read(None, None)).1, Some(ErrorKind::Corrupt));
}

#[test]
fn the_stored_layout_is_pinned() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("v1-10-aa/00000000000000000000", "later"),
        ("v1-9-ff/00000000000000000000", "head,"),
        ("v1-9-ff/00000000000000000020", "..tail"),
        ("v1-9-ff/end", "26"),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let spool = Spool::open(folder.path(), 1000).unwrap();
    assert_eq!(read(spool.left()[0].read([4..5, 5..22], None)), ("headtail".into(), None));
    assert_eq!(fs::read(spool.left()[1].set_aside(2).unwrap()).unwrap(), b"ter");
}

#[test]
fn a_spool_has_one_owner() {
    let folder = tempfile::tempdir().unwrap();
    let _first = Spool::open(folder.path(), 1000).unwrap();
    assert_eq!(Spool::open(folder.path(), 1000).unwrap_err().kind(), ErrorKind::Busy);
}

#[test]
fn a_drain_of_an_endless_producer_ends_with_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let (spool, segment) = record(folder.path(), 1 << 30, "exec yes abcdef");
    segment.read(None, None).read_exact(&mut [0; 100]).unwrap();
    spool.stopper().drain();
    assert!(read(segment.read(None, None)).0.ends_with("abcdef\n"));
    assert_eq!(segment.ending(), Some(Ending::Cut));
}
