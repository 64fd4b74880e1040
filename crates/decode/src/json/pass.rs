//! JSON to JSON lines, without parsing values.

use bucketline_schema::{Chunk, JsonLines};
use memchr::memchr2;

use super::{JsonRecords, VALUE};
use crate::{
    Output, Reject,
    block::Origin,
    table::{Piece, Step, cell_to_json, sift},
    text::{Cursor, Key, compact, quote},
};

const REMEMBERED_KEYS: usize = 1024;

/// A constant as an object member, and whether the current record has its key.
struct Constant<'a> {
    name: &'a str,
    member: String,
    is_present: bool,
}

pub(super) fn pass_through(records: &JsonRecords, origin: &Origin) -> Step<Output> {
    let output = |lines, rejects| Output { chunk: Chunk::Json(lines), rejects, rescued: 0 };
    let pieces = match lines(records, origin) {
        Err(stop) if origin.rejects => {
            sift(records, origin, &|part| lines(part, origin).map(drop))?.ok_or(stop)?
        }
        whole => return Ok(output(whole?, Vec::new())),
    };
    let (mut bytes, mut rows, mut rejects) = (Vec::new(), 0, Vec::new());
    for piece in pieces {
        match piece {
            Piece::Good(run) => {
                let lines = lines(&run, origin)?;
                bytes.extend_from_slice(lines.bytes());
                rows += lines.rows();
            }
            Piece::Bad(reject) => rejects.push(Reject { rows_before: rows, ..reject }),
        }
    }
    Ok(output(JsonLines::from_checked(bytes.into(), rows), rejects))
}

fn lines(records: &JsonRecords, origin: &Origin) -> Step<JsonLines> {
    let source = &records.text.bytes;
    let constants = origin.constants.iter().map(|(name, cell)| {
        let value = cell.as_deref().map_or("null".into(), cell_to_json);
        Constant { name, member: format!("{}:{value}", quote(name)), is_present: false }
    });
    let mut constants: Vec<_> = constants.collect();
    let mut keys = Vec::new();
    // The output is `source[..shared]` for as long as that needs no change, and then `copy`.
    let (mut shared, mut copy, mut rows) = (0, Vec::new(), 0);
    records.for_each(origin, |cursor| {
        let start = cursor.at;
        let record = check(cursor, &mut keys, &mut constants)?;
        let is_one_line = memchr2(b'\n', b'\r', record.as_bytes()).is_none();
        let is_clean =
            is_one_line && record.starts_with('{') && constants.iter().all(|it| it.is_present);
        if is_clean && copy.is_empty() && start == shared && cursor.rest().starts_with(b"\n") {
            shared = cursor.at + 1;
        } else {
            if copy.is_empty() {
                copy.reserve(source.len() + 1);
                copy.extend_from_slice(&source[..shared]);
            }
            write_line(record, is_one_line, &constants, &mut copy);
        }
        rows += 1;
        Ok(())
    })?;
    let bytes = if copy.is_empty() { source.slice(..shared) } else { copy.into() };
    Ok(JsonLines::from_checked(bytes, rows))
}

/// Checks one record, and notes which of the constants' keys it has.
///
/// `keys` holds the first keys of the last record, each with the constant that it names.
#[inline(never)]
fn check<'a>(
    cursor: &mut Cursor<'a>,
    keys: &mut Vec<(Key<&'a str>, Option<usize>)>,
    constants: &mut [Constant],
) -> Step<&'a str> {
    let (start, is_object) = (cursor.at, cursor.peek() == b'{');
    constants.iter_mut().for_each(|it| it.is_present = !is_object && it.name == VALUE);
    if !is_object {
        return cursor.skip(0);
    }
    let (mut more, mut index) = (cursor.enter(b'}', 0)?, 0);
    while more {
        if !keys.get(index).is_some_and(|(key, _)| key.eat(cursor)) {
            let (start, name) = (cursor.at, cursor.key()?);
            let constant = constants.iter().position(|it| name == Some(it.name));
            let key = (Key::new(cursor.since(start).trim_ascii_start()), constant);
            match keys.get_mut(index) {
                Some(known) => *known = key,
                None => keys.push(key),
            }
        }
        if let Some(constant) = keys[index].1 {
            constants[constant].is_present = true;
        }
        if !cursor.skip_scalar()? {
            cursor.skip(1)?;
        }
        (more, index) = (cursor.more(b'}')?, (index + 1) % REMEMBERED_KEYS);
    }
    Ok(cursor.since(start))
}

fn write_line(record: &str, is_one_line: bool, constants: &[Constant], out: &mut Vec<u8>) {
    let is_object = record.starts_with('{');
    if !is_object {
        out.extend_from_slice(format!("{{\"{VALUE}\":").as_bytes());
    }
    if is_one_line {
        out.extend_from_slice(record.as_bytes());
    } else {
        compact(record, |piece| out.extend_from_slice(piece));
    }
    out.truncate(out.len() - usize::from(is_object));
    for constant in constants.iter().filter(|it| !it.is_present) {
        if !out.trim_ascii_end().ends_with(b"{") {
            out.push(b',');
        }
        out.extend_from_slice(constant.member.as_bytes());
    }
    out.extend_from_slice(b"}\n");
}
