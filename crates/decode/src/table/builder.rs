use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, ListArray, StringArray, StructArray, make_array, new_empty_array,
    new_null_array,
};
use arrow_buffer::{BooleanBuffer, MutableBuffer, NullBufferBuilder, OffsetBuffer, ToByteSlice};
use arrow_schema::{ArrowError, DataType, TimeUnit::Microsecond};
use bucketline_core::{Error, Result};
use bucketline_schema::{Class, Kind, MAX_DECIMAL_DIGITS, Moment, Number, UTC, parse_bool};

use super::{Column, Fields, Step, Stop, arrow_error, cell_to_json, declared};
use crate::text::{Cursor, compact};

/// Writes values straight into the buffers of an Arrow array.
///
/// An inferred type takes exactly the values that would not have changed it. A type that the user
/// asked for also takes any other spelling of a value that it holds exactly.
pub(crate) struct Builder<'a> {
    mode: Mode,
    len: usize,
    /// Values of one width, or the bytes of strings.
    values: MutableBuffer,
    /// Where each string or list ends, after a zero.
    offsets: Vec<i32>,
    /// Covers the rows up to the last null.
    nulls: NullBufferBuilder,
    parts: Parts<'a>,
    kind: &'a Kind,
    asked: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Text,
    Int,
    Float,
    Decimal(u8),
    Bool,
    Date,
    Time(Class),
    Json,
    Unseen,
    EmptyObject,
    Nested,
    /// A type that inference from text never picks.
    Other,
}

enum Parts<'a> {
    None,
    Item(Box<Builder<'a>>),
    Fields(Box<Fields<Builder<'a>>>),
}

impl Mode {
    fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Unseen => Self::Unseen,
            Kind::EmptyObject => Self::EmptyObject,
            Kind::Json => Self::Json,
            Kind::List(_) | Kind::Struct(_) => Self::Nested,
            Kind::Map(..) => Self::Other,
            Kind::Plain(data_type) => match data_type {
                DataType::Utf8 => Self::Text,
                DataType::Int64 => Self::Int,
                DataType::Float64 => Self::Float,
                DataType::Decimal128(MAX_DECIMAL_DIGITS, scale @ 0..) => {
                    Self::Decimal(*scale as u8)
                }
                DataType::Boolean => Self::Bool,
                DataType::Date32 => Self::Date,
                DataType::Timestamp(Microsecond, None) => Self::Time(Class::Datetime),
                DataType::Timestamp(Microsecond, Some(zone)) if &**zone == UTC => {
                    Self::Time(Class::Timestamp)
                }
                _ => Self::Other,
            },
        }
    }

    fn is_string(self) -> bool {
        matches!(self, Self::Text | Self::Json | Self::Unseen | Self::EmptyObject)
    }
}

impl<'a> Builder<'a> {
    pub fn new(kind: &'a Kind, asked: bool) -> Self {
        let parts = match kind {
            Kind::List(item) => Parts::Item(Self::new(item, asked).into()),
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|(name, kind)| (&**name, Self::new(kind, asked)));
                Parts::Fields(Fields::new(fields, 0).into())
            }
            _ => Parts::None,
        };
        let (values, nulls) = (MutableBuffer::new(0), NullBufferBuilder::new(0));
        Self { mode: Mode::of(kind), len: 0, values, offsets: vec![0], nulls, parts, kind, asked }
    }

    #[inline(always)]
    fn push(&mut self, value: Option<impl ToByteSlice>) -> bool {
        value.map(|value| self.values.push(value)).is_some()
    }

    #[inline(always)]
    fn push_text(&mut self, text: &str) -> bool {
        self.values.extend_from_slice(text.as_bytes());
        self.offsets.push(self.values.len() as i32);
        true
    }

    fn push_json(&mut self, json: &str) -> bool {
        compact(json, |piece| self.values.extend_from_slice(piece));
        self.push_text("")
    }

    #[inline(always)]
    fn push_number(&mut self, number: Number) -> bool {
        match self.mode {
            Mode::Int => self.push(number.to_i64()),
            Mode::Float => self.push(number.to_f64()),
            Mode::Decimal(scale) => {
                let (whole, fraction) = number.decimal_digits();
                fraction <= scale
                    && whole.saturating_add(scale) <= MAX_DECIMAL_DIGITS
                    && self.push(number.to_decimal(MAX_DECIMAL_DIGITS, scale as i8))
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn push_string(&mut self, text: &str) -> bool {
        match self.mode {
            Mode::Text => self.push_text(text),
            _ => self.push_moment(text),
        }
    }

    fn push_moment(&mut self, text: &str) -> bool {
        let moment = Moment::parse(text);
        match (self.mode, moment) {
            (Mode::Date, Some(moment)) => self.push(moment.to_days()),
            (Mode::Time(class), Some(moment)) if moment.class() == class => {
                self.push(moment.to_units(Microsecond))
            }
            (Mode::Unseen, _) if moment.is_none_or(|it| it.class() == Class::Text) => {
                self.mode = Mode::Text;
                self.push_text(text)
            }
            _ => false,
        }
    }

    /// Takes a value that is not a scalar of the column's own type.
    #[inline(never)]
    fn push_other(&mut self, cursor: &mut Cursor, depth: usize) -> Step<bool> {
        match (cursor.peek(), &mut self.parts) {
            (b'{', Parts::Fields(fields)) => {
                fields.object::<false>(cursor, depth)?;
                fields.end_rows(1);
            }
            (b'[', Parts::Item(item)) => {
                let mut more = cursor.enter(b']', depth)?;
                while more {
                    item.json(cursor, depth + 1)?;
                    more = cursor.more(b']')?;
                }
                self.offsets.push(item.len as i32);
            }
            (b'{', _) if self.mode == Mode::EmptyObject => {
                return Ok(!cursor.enter(b'}', depth)? && self.push_text("{}"));
            }
            _ if self.mode == Mode::Json => return Ok(self.push_json(cursor.skip(depth)?)),
            _ if !self.asked => return Ok(false),
            (b'"', _) => return Ok(cursor.string()?.is_some_and(|text| self.push_declared(text))),
            _ if self.mode == Mode::Text => return Ok(self.push_json(cursor.skip(depth)?)),
            _ => return Ok(self.push_declared(cursor.skip(depth)?)),
        }
        Ok(true)
    }

    fn push_declared(&mut self, text: &str) -> bool {
        let Kind::Plain(data_type) = self.kind else { return false };
        declared::push(data_type, text, &mut self.values).is_some()
    }

    /// Takes a cell that is not a scalar of the column's own type.
    #[inline(never)]
    fn other_cell(&mut self, cell: &str) -> Step {
        if self.asked && matches!(self.mode, Mode::Json | Mode::Nested) {
            // The column's type bounds the recursion, so the text may nest to any depth.
            let mut cursor = Cursor::new(cell, usize::MAX);
            let fits = self.json(&mut cursor, 0).is_ok() && cursor.is_at_end();
            return if fits { Ok(()) } else { Err(Stop::Misfit) };
        }
        let fits = match self.mode {
            Mode::Json => self.push_text(&cell_to_json(cell)),
            Mode::Unseen => Class::of_cell(cell) == Class::Text && self.push_moment(cell),
            _ => self.asked && self.push_declared(cell),
        };
        self.count(fits)
    }

    #[inline(always)]
    fn count(&mut self, fits: bool) -> Step {
        self.len += 1;
        if fits { Ok(()) } else { Err(Stop::Misfit) }
    }

    pub fn finish(self) -> Result<ArrayRef> {
        if i32::try_from(self.len.max(self.values.len())).is_err() {
            return Err(Error::data("a column holds more than 2 GiB in one block"));
        }
        self.into_array().map_err(arrow_error)
    }

    fn into_array(mut self) -> Result<ArrayRef, ArrowError> {
        self.nulls.append_n_non_nulls(self.len - self.nulls.len());
        let (len, nulls, data_type) = (self.len, self.nulls.finish(), self.kind.data_type());
        if nulls.as_ref().map_or(0, |nulls| nulls.null_count()) == len {
            return Ok(new_null_array(&data_type, len));
        }
        let finish = |part: Self| part.finish().map_err(|it| ArrowError::ExternalError(it.into()));
        let offsets = OffsetBuffer::new(self.offsets.into());
        Ok(match (self.parts, data_type) {
            (Parts::Item(item), DataType::List(field)) => {
                Arc::new(ListArray::try_new(field, offsets, finish(*item)?, nulls)?)
            }
            (Parts::Fields(parts), DataType::Struct(fields)) => {
                let arrays = parts.finish().map(|(_, part)| finish(part));
                Arc::new(StructArray::try_new(fields, arrays.collect::<Result<_, _>>()?, nulls)?)
            }
            (_, DataType::Utf8) => {
                Arc::new(StringArray::try_new(offsets, self.values.into(), nulls)?)
            }
            (_, DataType::Boolean) => {
                let bits = BooleanBuffer::collect_bool(len, |row| self.values[row] != 0);
                Arc::new(BooleanArray::new(bits, nulls))
            }
            (_, data_type) => {
                let data = new_empty_array(&data_type).to_data().into_builder();
                make_array(data.len(len).buffers(vec![self.values.into()]).nulls(nulls).build()?)
            }
        })
    }
}

impl Column for Builder<'_> {
    fn create() -> Option<Self> {
        None
    }

    #[inline(always)]
    fn json(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        let (byte, start) = (cursor.peek(), cursor.at);
        let fits = match (self.mode, byte) {
            (_, b'n') => return cursor.null().map(|()| self.nulls(1)),
            (Mode::Text | Mode::Date | Mode::Time(_) | Mode::Unseen, b'"') => {
                cursor.string()?.is_some_and(|text| self.push_string(text))
            }
            (Mode::Int | Mode::Float | Mode::Decimal(_), b'-'..=b'9') => {
                self.push_number(cursor.number()?)
            }
            (Mode::Bool, b'f'..=b't') => self.push(Some(u8::from(cursor.bool()?))),
            _ => false,
        };
        let fits = fits || {
            cursor.at = start;
            self.push_other(cursor, depth)?
        };
        self.count(fits)
    }

    #[inline(always)]
    fn cell(&mut self, cell: &str) -> Step {
        let fits = match self.mode {
            Mode::Text => self.push_text(cell),
            Mode::Int | Mode::Float | Mode::Decimal(_) => {
                Number::from_cell(cell).is_some_and(|number| self.push_number(number))
            }
            Mode::Bool => self.push(parse_bool(cell).map(u8::from)),
            Mode::Date | Mode::Time(_) => self.push_moment(cell),
            _ => false,
        };
        if fits { self.count(true) } else { self.other_cell(cell) }
    }

    fn nulls(&mut self, count: usize) {
        self.nulls.append_n_non_nulls(self.len - self.nulls.len());
        self.nulls.append_n_nulls(count);
        self.len += count;
        let mut repeat = |end: usize| self.offsets.resize(self.len + 1, end as i32);
        match (&mut self.parts, self.kind) {
            (Parts::Fields(fields), _) => fields.end_rows(count),
            (Parts::Item(item), _) => repeat(item.len),
            _ if self.mode.is_string() => repeat(self.values.len()),
            (_, Kind::Plain(data_type)) => {
                self.values.extend_zeros(count * data_type.primitive_width().unwrap_or(1));
            }
            _ => {}
        }
    }

    fn asked(&self) -> Option<&Kind> {
        self.asked.then_some(self.kind)
    }
}
