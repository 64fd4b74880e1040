//! Parquet's mix of repeated and bit-packed runs, for dictionary indices and for levels.

use std::mem;

use super::packing::{pack, width_of};
use crate::varint::write_unsigned;

/// Levels are encoded once this many wait.
const WAITING_LEVELS: usize = 512;

/// Appends `values`. Unless their number is a multiple of eight, no run may follow.
pub(super) fn write_runs<T>(values: &[T], width: usize, out: &mut Vec<u8>)
where
    T: Copy + Default + Eq + Into<u64>,
{
    // A shorter run of one value saves too little, and looking for it costs as much as packing.
    let step = if width <= 2 { 64 } else { 16 };
    let is_all = |values: &[T], value| values.iter().fold(true, |all, &it| all & (it == value));
    let (mut rest, mut mixed) = (values, 0);
    while let Some(&value) = rest.get(mixed) {
        let same = rest[mixed..].chunks(step).take_while(|it| is_all(it, value)).map(<[T]>::len);
        match same.sum() {
            0 => mixed += step,
            count => {
                write_packed(&rest[..mixed], width, out);
                write_repeated(value.into(), count, width, out);
                (rest, mixed) = (&rest[mixed + count..], 0);
            }
        }
    }
    write_packed(rest, width, out);
}

fn write_packed<T: Copy + Default + Into<u64>>(values: &[T], width: usize, out: &mut Vec<u8>) {
    if !values.is_empty() {
        write_unsigned((values.len().div_ceil(8) << 1 | 1) as u64, out);
        pack(values, width, out);
    }
}

fn write_repeated(value: u64, count: usize, width: usize, out: &mut Vec<u8>) {
    if count > 0 {
        write_unsigned((count << 1) as u64, out);
        out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8)]);
    }
}

/// The repetition or definition levels of an open page. Long runs take next to no memory.
pub(super) struct Levels {
    most: u16,
    encoded: Vec<u8>,
    /// A level and how often it follows `encoded`.
    run: (u16, usize),
    /// What follows `run`.
    waiting: Vec<u16>,
}

impl Levels {
    pub(super) fn new(most: i16) -> Self {
        Self { most: most as u16, encoded: Vec::new(), run: (0, 0), waiting: Vec::new() }
    }

    /// Adds `count` levels: those of `each`, or else `all` of one. Any above the most is the most.
    pub(super) fn extend(&mut self, each: Option<&[u16]>, all: u16, count: usize) {
        let (most, all) = (self.most, all.min(self.most));
        match each {
            _ if most == 0 => {}
            Some(each) => self.waiting.extend(each.iter().map(|&level| level.min(most))),
            None if self.waiting.is_empty() && (self.run.0 == all || self.run.1 == 0) => {
                self.run = (all, self.run.1 + count);
            }
            None if count < WAITING_LEVELS => self.waiting.extend((0..count).map(|_| all)),
            None => {
                let filling = self.waiting.len().wrapping_neg() % 8;
                self.waiting.extend((0..filling).map(|_| all));
                self.encode(self.waiting.len());
                self.run = (all, count - filling);
            }
        }
        if self.waiting.len() >= WAITING_LEVELS {
            self.encode(self.waiting.len() / 8 * 8);
        }
    }

    /// Moves the levels to the start of a page, behind their size.
    pub(super) fn close(&mut self, page: &mut Vec<u8>) {
        if self.most > 0 {
            self.encode(self.waiting.len());
            page.extend_from_slice(&(self.encoded.len() as u32).to_le_bytes());
            page.append(&mut self.encoded);
        }
    }

    pub(super) fn size(&self) -> usize {
        self.encoded.len() + self.waiting.len() * self.width() / 8
    }

    pub(super) fn memory_size(&self) -> usize {
        self.encoded.capacity() + 2 * self.waiting.capacity()
    }

    fn width(&self) -> usize {
        width_of(self.most.into())
    }

    fn encode(&mut self, count: usize) {
        let (width, (level, repeats)) = (self.width(), mem::take(&mut self.run));
        write_repeated(level.into(), repeats, width, &mut self.encoded);
        write_runs(&self.waiting[..count], width, &mut self.encoded);
        self.waiting = self.waiting[count..].to_vec();
    }
}
