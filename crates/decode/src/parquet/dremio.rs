//! Old versions of Dremio write two things in a column's metadata that mislead the library: zero
//! as the offset of a dictionary that does not exist, and a list in the field that Parquet later
//! gave to the length of a Bloom filter.

use crate::stored::varint;

/// The fields that lead there: row groups, columns and metadata. Zero stands for any field in that.
const PATH: [u64; 4] = [4, 1, 3, 0];
const DICTIONARY_OFFSET: u64 = 11;
const BLOOM_FILTER_LENGTH: u64 = 15;

const LIST: u8 = 9;
const STRUCT: u8 = 12;
const MAX_DEPTH: usize = 16;

/// The footer with such fields, and the optional ones after them, under numbers that mean nothing.
/// A footer that cannot be followed is left to the library to describe.
pub(super) fn mend(footer: &[u8]) -> Vec<u8> {
    let mut thrift = Thrift { bytes: footer.to_vec(), at: 0 };
    thrift.value(STRUCT, &PATH, 0).map_or_else(|| footer.to_vec(), |()| thrift.bytes)
}

/// A position in Thrift's compact encoding.
struct Thrift {
    bytes: Vec<u8>,
    at: usize,
}

impl Thrift {
    fn byte(&mut self) -> Option<u8> {
        let byte = *self.bytes.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn number(&mut self) -> Option<u64> {
        let mut rest = &self.bytes[self.at..];
        let number = varint::unsigned(&mut rest)?;
        self.at = self.bytes.len() - rest.len();
        Some(number)
    }

    /// Passes over a value. `path` leads from it to the field, and is empty if nothing does.
    fn value(&mut self, kind: u8, path: &[u64], depth: usize) -> Option<()> {
        let length = match kind {
            _ if depth > MAX_DEPTH => return None,
            1..=3 => return self.byte().map(drop),
            4..=6 => return self.number().map(drop),
            7 => 8,
            8 => usize::try_from(self.number()?).ok()?,
            LIST => {
                let head = self.byte()?;
                let count = if head >> 4 == 15 { self.number()? } else { (head >> 4).into() };
                return (0..count).try_for_each(|_| self.value(head & 15, path, depth + 1));
            }
            STRUCT => return self.fields(path, depth),
            _ => return None,
        };
        self.at = self.at.checked_add(length).filter(|&end| end <= self.bytes.len())?;
        Some(())
    }

    fn fields(&mut self, path: &[u64], depth: usize) -> Option<()> {
        let mut id = 0;
        while let head @ 1.. = self.byte()? {
            let (step, kind) = (u64::from(head >> 4), head & 15);
            id = if step == 0 { self.number()? >> 1 } else { id + step };
            let misleads = match id {
                DICTIONARY_OFFSET => self.bytes.get(self.at) == Some(&0),
                BLOOM_FILTER_LENGTH => kind == LIST,
                _ => false,
            };
            if misleads && path == [0] && step > 0 {
                self.bytes[self.at - 1] |= 0xf0;
            }
            // A boolean field has its value in its head.
            if kind > 2 {
                self.value(kind, path.strip_prefix(&[id]).unwrap_or_default(), depth + 1)?;
            }
        }
        Some(())
    }
}

#[cfg(test)]
#[test]
fn only_misleading_fields_are_renumbered() {
    let footer = |field: &[u8]| [b"\x49\x1c\x19\x1c\x3c\x96\x08", field, b"\0\0\0\0"].concat();
    assert_eq!(mend(&footer(b"\x69\x15\x02")), footer(b"\xf9\x15\x02"));
    assert_eq!(mend(&footer(b"\x26\0")), footer(b"\xf6\0"));
    assert_eq!(mend(&footer(b"\x26\x08\x45\x02")), footer(b"\x26\x08\x45\x02"));
}
