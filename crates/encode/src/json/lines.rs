//! Writes the rows of a batch a few at a time, column by column, so that each loop has one type.

use std::ops::Range;

use super::{
    short::ROOM,
    value::{KEY_WIDTH, Member, Object},
};

/// The rows of a tile take about this many bytes besides their strings, to stay in the cache.
const TILE_SIZE: usize = 24 << 10;
/// Most strings are at most this long.
const STRING_WIDTH: usize = 32;

/// Unfinished lines, each with room for the rest of its text.
#[derive(Default)]
pub(super) struct Tile {
    first_row: usize,
    text: Vec<u8>,
    starts: Vec<usize>,
    ends: Vec<usize>,
}

impl Tile {
    /// Adds `key` to each line, then what `write` puts at the start of the room that it is given.
    #[inline(always)]
    pub(super) fn add(&mut self, key: &[u8], write: impl Fn(usize, &mut [u8]) -> usize) {
        let (text, mut padded) = (&mut self.text[..], [0; KEY_WIDTH]);
        let (head, tail) = key.split_at(key.len().min(KEY_WIDTH));
        padded[..head.len()].copy_from_slice(head);
        for (row, end) in (self.first_row..).zip(&mut self.ends) {
            let room = &mut text[*end..];
            room[..KEY_WIDTH].copy_from_slice(&padded);
            if !tail.is_empty() {
                room[KEY_WIDTH..key.len()].copy_from_slice(tail);
            }
            *end += key.len() + write(row, &mut room[key.len()..]);
        }
    }

    /// Adds `key` and a part of `source` to each line.
    #[inline(always)]
    fn add_text(&mut self, key: &[u8], source: &[u8], part: impl Fn(usize) -> Range<usize>) {
        self.add(key, |row, room| {
            let part = part(row);
            let length = part.end - part.start;
            match source[part.start..].first_chunk::<STRING_WIDTH>() {
                Some(wide) if length <= STRING_WIDTH => room[..STRING_WIDTH].copy_from_slice(wide),
                _ => room[..length].copy_from_slice(&source[part]),
            }
            length
        });
    }
}

/// The text of the values that are neither short nor bare, column after column.
#[derive(Default)]
struct Others {
    text: Vec<u8>,
    offsets: Vec<usize>,
}

impl Object<'_> {
    pub(super) fn write_lines(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        let shorts = self.members.iter().filter(|(_, it)| matches!(it, Member::Short(_))).count();
        let width = self.frame.len() + (shorts + 1) * ROOM;
        let (step, mut tile, mut others) =
            (TILE_SIZE.div_ceil(width).max(8), Tile::default(), Others::default());
        for start in rows.clone().step_by(step) {
            self.lay_out(start..rows.end.min(start + step), width, &mut tile, &mut others);
            self.fill(&mut tile, &others);
            for (&start, &end) in tile.starts.iter().zip(&tile.ends) {
                out.extend_from_slice(&tile.text[start..end]);
            }
        }
    }

    /// Gives each row `width` bytes, and as many more as its values that are not short take.
    fn lay_out(&self, rows: Range<usize>, width: usize, tile: &mut Tile, others: &mut Others) {
        let starts = &mut tile.starts;
        starts.clear();
        starts.extend((0..=rows.len()).map(|row| row * width));
        others.text.clear();
        others.offsets.clear();
        others.offsets.push(0);
        for (_, member) in &self.members {
            match member {
                Member::Short(_) => {}
                Member::Bare { offsets, .. } => {
                    let offsets = &offsets[rows.start..=rows.end];
                    for (start, offset) in starts.iter_mut().zip(offsets) {
                        *start += (offset - offsets[0]) as usize;
                    }
                }
                Member::Other(write) => {
                    let first = others.text.len();
                    for (start, row) in starts[1..].iter_mut().zip(rows.clone()) {
                        write(row, &mut others.text);
                        others.offsets.push(others.text.len());
                        *start += others.text.len() - first;
                    }
                }
            }
        }
        let size = starts.pop().unwrap_or_default();
        tile.text.resize(size.max(tile.text.len()), 0);
        tile.ends.clone_from(starts);
        tile.first_row = rows.start;
    }

    fn fill(&self, tile: &mut Tile, others: &Others) {
        let (first, mut start, mut other) = (tile.first_row, 0, &others.offsets[..]);
        for (end, member) in &self.members {
            let key = &self.frame[start..*end];
            match member {
                Member::Short(values) => values.fill(key, tile),
                Member::Bare { offsets, bytes } => {
                    tile.add_text(key, bytes, |row| offsets[row] as _..offsets[row + 1] as _);
                }
                Member::Other(_) => {
                    tile.add_text(key, &others.text, |row| {
                        other[row - first]..other[row - first + 1]
                    });
                    other = &other[tile.ends.len()..];
                }
            }
            start = *end;
        }
        tile.add(&self.frame[start..self.frame.len() - KEY_WIDTH], |_, room| {
            room[0] = b'\n';
            1
        });
    }
}
