//! Strings and binary values of any length. Once the first page has shown that a dictionary pays,
//! they are looked up as they come, and never copied.

use std::{borrow::Cow, mem};

use arrow_array::{Array, cast::AsArray};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use bucketline_core::Result;
use parquet::{
    basic::{ConvertedType, Encoding},
    file::statistics::Statistics,
    schema::types::ColumnDescriptor,
};

use super::{
    Values,
    bounds::Bounds,
    plain::{Plain, Text},
    table::Secret,
    words::Words,
    worth::{Growth, STEP},
};
use crate::parquet::shape::Rows;

#[derive(Default)]
pub(super) struct Texts {
    is_utf8: bool,
    words: Words,
    /// The open values while the dictionary pays, their bytes, and the values of earlier pages.
    indices: Vec<u32>,
    indexed_bytes: usize,
    paged: usize,
    /// The open values before and after that.
    plain: Option<Plain>,
    is_tried: bool,
    /// All the values of the column, if they make one page.
    total: Option<usize>,
    bounds: Bounds,
}

impl Texts {
    pub(super) fn new(leaf: &ColumnDescriptor) -> Self {
        let is_utf8 = matches!(leaf.converted_type(), ConvertedType::UTF8 | ConvertedType::JSON);
        Self { is_utf8, plain: Some(Plain::default()), ..Self::default() }
    }

    fn push_between<O: ArrowNativeType>(&mut self, array: &dyn Array, rows: &Rows) {
        let data = array.to_data();
        let (offsets, bytes) = (data.buffer::<O>(0), data.buffers()[1].as_slice());
        let text = |start: O, end: O| Text {
            from: &bytes[start.as_usize()..],
            length: end.as_usize() - start.as_usize(),
        };
        match rows {
            Rows::Span(span) => {
                self.extend(offsets[span.start..=span.end].windows(2).map(|it| text(it[0], it[1])));
            }
            Rows::Listed(rows) => {
                self.extend(rows.iter().map(|&it| text(offsets[it], offsets[it + 1])))
            }
        }
    }

    fn push_each<'a>(&mut self, rows: &Rows, value: &dyn Fn(usize) -> &'a [u8]) {
        self.extend(rows.iter().map(|row| Text::of(value(row))).collect::<Vec<_>>().into_iter());
    }

    #[inline(never)]
    fn extend<'a>(&mut self, mut texts: impl ExactSizeIterator<Item = Text<'a>>) {
        let secret = Secret::get();
        while self.plain.is_none() && texts.len() > 0 {
            let (mut step, count, mut bytes) = ([0; STEP], texts.len().min(STEP), 0);
            for (index, text) in step[..count].iter_mut().zip(&mut texts) {
                *index = self.words.index(text, &secret);
                bytes += text.length;
            }
            self.indices.extend_from_slice(&step[..count]);
            self.indexed_bytes += bytes;
            if !self.growth().pays() {
                self.leave_dictionary();
            }
        }
        if let Some(plain) = &mut self.plain {
            plain.extend(texts);
        }
    }

    fn growth(&self) -> Growth {
        let (words, seen) = (self.words.plain(), self.paged + self.indices.len());
        Growth { seen, distinct: words.len(), bytes: words.bytes().len(), total: self.total }
    }

    fn leave_dictionary(&mut self) {
        let indices = mem::take(&mut self.indices);
        self.plain.insert(Plain::default()).extend(indices.iter().map(|&it| self.words.get(it)));
        self.indexed_bytes = 0;
        match self.paged {
            0 => self.words = Words::default(),
            _ => self.words.seal(),
        }
    }
}

impl Values for Texts {
    fn push(&mut self, array: &dyn Array, rows: &Rows) -> Result<()> {
        match array.data_type() {
            DataType::Utf8View => {
                let views = array.as_string_view();
                self.push_each(rows, &|row| views.value(row).as_bytes());
            }
            DataType::BinaryView => {
                let views = array.as_binary_view();
                self.push_each(rows, &|row| views.value(row));
            }
            DataType::LargeUtf8 | DataType::LargeBinary => self.push_between::<i64>(array, rows),
            _ => self.push_between::<i32>(array, rows),
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.plain.as_ref().map_or(self.indices.len(), Plain::len)
    }

    fn plain_size(&self) -> usize {
        let indexed = Plain::size_of(self.indices.len(), self.indexed_bytes);
        self.plain.as_ref().map_or(indexed, |plain| plain.bytes().len())
    }

    fn index(&mut self, is_only_page: bool) -> Option<&[u32]> {
        if !mem::replace(&mut self.is_tried, true) {
            let first = self.plain.take()?;
            self.total = is_only_page.then_some(first.len());
            self.extend(first.iter());
        }
        if self.plain.is_none() && self.indices.is_empty() {
            self.leave_dictionary();
        }
        self.plain.is_none().then_some(&self.indices)
    }

    fn direct(&mut self) -> (Encoding, Cow<'_, [u8]>) {
        let plain = self.plain.get_or_insert_default();
        self.bounds.widen(plain);
        (Encoding::PLAIN, plain.bytes().into())
    }

    fn clear(&mut self) {
        (self.paged, self.indexed_bytes) = (self.paged + self.indices.len(), 0);
        self.indices.clear();
        self.plain.iter_mut().for_each(Plain::clear);
    }

    fn dictionary(&self) -> (usize, Cow<'_, [u8]>) {
        (self.words.plain().len(), self.words.plain().bytes().into())
    }

    fn dictionary_size(&self) -> usize {
        self.words.plain().bytes().len()
    }

    fn statistics(&mut self, nulls: u64) -> Statistics {
        self.bounds.widen(self.words.plain());
        Statistics::ByteArray(self.bounds.statistics(self.is_utf8, nulls))
    }

    fn memory_size(&self) -> usize {
        let plain = self.plain.as_ref().map_or(0, Plain::memory_size);
        plain + 4 * self.indices.capacity() + self.words.memory_size()
    }
}
