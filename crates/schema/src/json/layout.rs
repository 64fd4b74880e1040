//! Writes many values of one type at once: the rows of a batch, or the items of its lists.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, RecordBatch, cast::AsArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Fields};
use bucketline_core::Result;

use super::{
    scalar,
    short::{ROOM, Short},
    string,
    tile::Tile,
    value::{Binary, Context, Writer},
};
use crate::nulls_of;

/// The rows of a tile take about this many bytes besides their texts, to stay in the cache.
const TILE_SIZE: usize = 24 << 10;
/// The buffers that made a longer text are freed, or each level of nesting would keep copies of it.
const LONG_TEXT: usize = 256 << 10;
/// Most strings are at most this long.
const STRING_WIDTH: usize = 32;

/// How some values are written: the text that all share, and the members in which they differ.
#[derive(Default)]
pub struct Layout<'a> {
    frame: Vec<u8>,
    /// Each with its place in the frame.
    members: Vec<(usize, Member<'a>)>,
}

enum Member<'a> {
    Short(Box<dyn Short + 'a>),
    /// Text of any length. With nulls among it, its quotes or brackets cannot be in the frame.
    Long(Source<'a>, Option<(&'a NullBuffer, [u8; 2])>),
}

enum Source<'a> {
    /// Strings without escapes.
    Bare(&'a [i32], &'a [u8]),
    /// Lists. A comma ends each item.
    Items(&'a [i32], Layout<'a>),
    /// What lies between the braces of structs.
    Fields(Layout<'a>),
    Other(Writer<'a>),
}

/// The buffers of one layout, which are used again for each tile.
#[derive(Default)]
struct Scratch {
    tile: Tile,
    members: Vec<Rendered>,
}

/// The text of a long member, for the rows of one tile.
#[derive(Default)]
struct Rendered {
    text: Vec<u8>,
    offsets: Vec<usize>,
    item_offsets: Vec<usize>,
    inner: Scratch,
}

impl<'a> Layout<'a> {
    /// Each row as an object on a line.
    pub fn lines(batch: &'a RecordBatch) -> Result<Self> {
        let mut layout = Self { frame: b"{".into(), ..Self::default() };
        layout.add_fields(batch.schema_ref().fields(), batch.columns(), batch.num_rows())?;
        layout.frame.extend_from_slice(b"}\n");
        Ok(layout)
    }

    fn add_fields(&mut self, fields: &Fields, columns: &'a [ArrayRef], rows: usize) -> Result<()> {
        for (position, (field, column)) in fields.iter().zip(columns).enumerate() {
            string::write_key(position, field.name(), &mut self.frame);
            self.add_value(column, Context::new(field, rows, Binary::Base64))?;
        }
        Ok(())
    }

    fn add_value(&mut self, array: &'a dyn Array, context: Context) -> Result<()> {
        let (nulls, mut inner) = (nulls_of(array), Self::default());
        match array.data_type() {
            DataType::Struct(fields) if nulls.is_none() => {
                self.frame.push(b'{');
                self.add_fields(fields, array.as_struct().columns(), context.rows)?;
                self.frame.push(b'}');
            }
            DataType::Struct(fields) => {
                inner.add_fields(fields, array.as_struct().columns(), context.rows)?;
                self.add_between(*b"{}", Source::Fields(inner), nulls);
            }
            DataType::List(item) => {
                let list = array.as_list();
                inner.add_value(list.values(), context.within(item))?;
                inner.frame.push(b',');
                self.add_between(*b"[]", Source::Items(list.value_offsets(), inner), nulls);
            }
            _ if let Some(strings) = array.as_string_opt().filter(|it| context.is_plain(it)) => {
                let source = Source::Bare(strings.value_offsets(), strings.value_data());
                self.add_between(*b"\"\"", source, nulls);
            }
            _ if let Some(values) = scalar::short_values(array) => self.add(Member::Short(values)),
            _ => self.add(Member::Long(Source::Other(context.writer(array)?), None)),
        }
        Ok(())
    }

    fn add_between(&mut self, marks: [u8; 2], source: Source<'a>, nulls: Option<&'a NullBuffer>) {
        self.frame.extend(nulls.is_none().then_some(marks[0]));
        self.add(Member::Long(source, nulls.map(|nulls| (nulls, marks))));
        self.frame.extend(nulls.is_none().then_some(marks[1]));
    }

    fn add(&mut self, member: Member<'a>) {
        self.members.push((self.frame.len(), member));
    }

    /// Appends the values of `rows`.
    pub fn write(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        self.write_tiles(rows, &mut Scratch::default(), &mut |tile| tile.close(out, |_| {}));
    }

    /// Replaces `text` with the values of `rows`, and `offsets` with their bounds in it.
    fn render(
        &self,
        rows: Range<usize>,
        scratch: &mut Scratch,
        text: &mut Vec<u8>,
        offsets: &mut Vec<usize>,
    ) {
        offsets.clear();
        offsets.push(0);
        self.write_tiles(rows, scratch, &mut |tile| tile.close(text, |end| offsets.push(end)));
    }

    fn write_tiles(&self, rows: Range<usize>, scratch: &mut Scratch, take: &mut dyn FnMut(&Tile)) {
        let rooms = self.members.iter().map(|(_, member)| match member {
            Member::Short(_) => ROOM,
            Member::Long(..) => "null".len(),
        });
        // The last room is for what wide copies put past the end of a value.
        let width = self.frame.len() + rooms.sum::<usize>() + ROOM;
        let step = TILE_SIZE.div_ceil(width).max(8);
        scratch.members.resize_with(self.members.len(), Rendered::default);
        for start in rows.clone().step_by(step) {
            let rows = start..rows.end.min(start + step);
            scratch.tile.begin(rows.clone(), width);
            for ((_, member), rendered) in self.members.iter().zip(&mut scratch.members) {
                if let Member::Long(source, _) = member {
                    source.prepare(rows.clone(), rendered, &mut scratch.tile);
                }
            }
            scratch.tile.open();
            self.fill(start, scratch);
            take(&scratch.tile);
        }
    }

    fn fill(&self, first: usize, Scratch { tile, members }: &mut Scratch) {
        let mut start = 0;
        for ((end, member), Rendered { text, offsets, .. }) in self.members.iter().zip(&*members) {
            let key = &self.frame[start..*end];
            match *member {
                Member::Short(ref values) => values.fill(key, tile),
                Member::Long(Source::Bare(offsets, bytes), nulls) => {
                    let part = |row: usize| (offsets[row] as _, offsets[row + 1] as _);
                    add_long(tile, key, bytes, nulls, part);
                }
                Member::Long(ref source, nulls) => {
                    let comma = usize::from(matches!(source, Source::Items(..)));
                    add_long(tile, key, text, nulls, |row| {
                        let (start, end) = (offsets[row - first], offsets[row - first + 1]);
                        (start, end.saturating_sub(comma).max(start))
                    });
                }
            }
            start = *end;
        }
        tile.add(&self.frame[start..], |_, _| 0);
    }
}

impl Source<'_> {
    /// Renders the text of `rows` unless it is at hand, and asks `tile` for its room.
    fn prepare(&self, rows: Range<usize>, rendered: &mut Rendered, tile: &mut Tile) {
        let Rendered { text, offsets, item_offsets, inner } = rendered;
        let from_first = |all: &'_ [i32], row: usize| (all[row] - all[rows.start]) as usize;
        let bounds = rows.start..rows.end + 1;
        text.clear();
        offsets.clear();
        match self {
            Self::Bare(all, _) => return tile.widen(bounds.map(|row| from_first(all, row))),
            Self::Items(all, items) => {
                items.render(all[rows.start] as _..all[rows.end] as _, inner, text, item_offsets);
                offsets.extend(bounds.map(|row| item_offsets[from_first(all, row)]));
            }
            Self::Fields(fields) => fields.render(rows, inner, text, offsets),
            Self::Other(write) => {
                offsets.push(0);
                for row in rows {
                    write(row, text);
                    offsets.push(text.len());
                }
            }
        }
        if text.len() > LONG_TEXT {
            *inner = Scratch::default();
        }
        tile.widen(offsets.iter().copied());
    }
}

/// Adds `key` and the `part` of `source` to each row.
#[inline(always)]
fn add_long(
    tile: &mut Tile,
    key: &[u8],
    source: &[u8],
    nulls: Option<(&NullBuffer, [u8; 2])>,
    part: impl Fn(usize) -> (usize, usize),
) {
    let Some((nulls, [open, close])) = nulls else {
        return tile.add(key, |row, room| put(source, part(row), room));
    };
    tile.add(key, |row, room| {
        let length = put(source, part(row), &mut room[1..]) + 2;
        (room[0], room[length - 1]) = (open, close);
        if nulls.is_valid(row) { length } else { put(b"null", (0, 4), room) }
    });
}

/// Copies a part of `source` to the start of `room`, and gives its length.
#[inline(always)]
fn put(source: &[u8], (start, end): (usize, usize), room: &mut [u8]) -> usize {
    let length = end - start;
    match source[start..].first_chunk::<STRING_WIDTH>() {
        Some(wide) if length <= STRING_WIDTH => room[..STRING_WIDTH].copy_from_slice(wide),
        _ => room[..length].copy_from_slice(&source[start..end]),
    }
    length
}
