//! Reads Avro's binary encoding into buffers, one set for each type of the schema.

use bucketline_schema::append;

use super::schema::{Form, Type};
use crate::stored::varint;

/// Most strings are at most this long. Copying so many bytes and dropping some is the faster way.
const STRING_WIDTH: usize = 32;

/// Encoded values. Each read gives `None` if they do not follow their schema.
pub(super) struct Input<'a> {
    pub bytes: &'a [u8],
    /// The decoded bytes that the items of arrays may still take. A null takes no stored one.
    pub room: u64,
}

impl Input<'_> {
    #[inline(always)]
    fn long(&mut self) -> Option<i64> {
        varint::signed(&mut self.bytes)
    }

    #[inline(always)]
    fn count(&mut self) -> Option<usize> {
        self.long()?.try_into().ok()
    }

    #[inline(always)]
    fn copy(&mut self, length: usize, out: &mut Vec<u8>) -> Option<()> {
        let rest = self.bytes.get(length..)?;
        append::<STRING_WIDTH>(self.bytes, 0, length, out);
        self.bytes = rest;
        Some(())
    }
}

/// The values of one type. A union of null and one other type is a column of the latter.
pub(super) struct Column<'a> {
    pub of: &'a Type,
    pub values: Values<'a>,
    pub length: usize,
    /// The places of the nulls, each of which has a blank among the values.
    pub nulls: Vec<usize>,
    /// In such a union, the branch that is null.
    null_branch: Option<usize>,
}

pub(super) enum Values<'a> {
    Null,
    Longs(Vec<i64>),
    Fixed(usize, Vec<u8>),
    /// The bounds of the values, and their bytes.
    Sized(Vec<i32>, Vec<u8>),
    Fields(Vec<Column<'a>>),
    /// The bounds of the arrays, and their items.
    Items(Vec<i32>, Box<Column<'a>>),
    /// The branch of each value with its place there, and the branches.
    Union(Vec<(usize, usize)>, Vec<Column<'a>>),
}

impl<'a> Column<'a> {
    /// Makes room for `rows` values.
    pub fn new(of: &'a Type, rows: usize) -> Self {
        let bounds = || {
            let mut bounds = Vec::with_capacity(rows + 1);
            bounds.push(0);
            bounds
        };
        let fixed = |size| Values::Fixed(size, Vec::with_capacity(size * rows + STRING_WIDTH));
        let values = match &of.form {
            Form::Null => Values::Null,
            Form::Int(_) | Form::Long(_) | Form::Enum(_) => Values::Longs(Vec::with_capacity(rows)),
            Form::Boolean => fixed(1),
            Form::Duration => fixed(12),
            Form::Fixed(size, _) => fixed(*size),
            Form::Sized(_) => Values::Sized(bounds(), Vec::with_capacity(8 * rows)),
            Form::Record(fields) => {
                Values::Fields(fields.iter().map(|(_, field)| Self::new(field, rows)).collect())
            }
            Form::Array(item) | Form::Map(item) => {
                Values::Items(bounds(), Self::new(item, 0).into())
            }
            Form::Union(branches) => {
                let null_branch = branches.iter().position(|it| matches!(it.form, Form::Null));
                if let (2, Some(at)) = (branches.len(), null_branch)
                    && !matches!(branches[1 - at].form, Form::Union(_))
                {
                    return Self { null_branch, ..Self::new(&branches[1 - at], rows) };
                }
                Values::Union(Vec::new(), branches.iter().map(|it| Self::new(it, 0)).collect())
            }
        };
        Self { of, values, length: 0, nulls: Vec::new(), null_branch: None }
    }

    /// Reads `count` values.
    pub fn read_many(&mut self, count: usize, input: &mut Input<'_>) -> Option<()> {
        let Self { values: Values::Fields(fields), null_branch: None, .. } = self else {
            return (0..count).try_for_each(|_| self.read(input));
        };
        for _ in 0..count {
            for field in &mut *fields {
                field.read(input)?;
            }
        }
        self.length += count;
        Some(())
    }

    #[inline(always)]
    fn read(&mut self, input: &mut Input<'_>) -> Option<()> {
        if let Some(null_branch) = self.null_branch
            && input.count().filter(|&branch| branch < 2)? == null_branch
        {
            self.add_null();
            return Some(());
        }
        self.length += 1;
        match &mut self.values {
            Values::Longs(values) => values.push(input.long()?),
            Values::Fixed(size, bytes) => input.copy(*size, bytes)?,
            Values::Sized(bounds, bytes) => {
                let length = input.count()?;
                input.copy(length, bytes)?;
                bounds.push(bytes.len().try_into().ok()?);
            }
            nested => nested.read_nested(input)?,
        }
        Some(())
    }

    fn add_null(&mut self) {
        self.nulls.push(self.length);
        self.length += 1;
        match &mut self.values {
            Values::Null => {}
            Values::Longs(values) => values.push(0),
            Values::Fixed(size, bytes) => bytes.resize(bytes.len() + *size, 0),
            Values::Sized(bounds, _) | Values::Items(bounds, _) => {
                bounds.push(bounds[bounds.len() - 1])
            }
            Values::Fields(fields) => fields.iter_mut().for_each(Self::add_null),
            Values::Union(picks, branches) => picks.push((branches.len(), 0)),
        }
    }
}

impl Values<'_> {
    #[inline(never)]
    fn read_nested(&mut self, input: &mut Input<'_>) -> Option<()> {
        match self {
            Self::Fields(fields) => fields.iter_mut().try_for_each(|field| field.read(input))?,
            Self::Items(bounds, items) => {
                while let count = input.long()?
                    && count != 0
                {
                    // The size in bytes follows a negative count.
                    if count < 0 {
                        input.long()?;
                    }
                    let count = count.unsigned_abs();
                    input.room = input.room.checked_sub(count.checked_mul(items.of.width)?)?;
                    items.read_many(count as usize, input)?;
                }
                bounds.push(items.length.try_into().ok()?);
            }
            Self::Union(picks, branches) => {
                let at = input.count()?;
                let branch = branches.get_mut(at)?;
                picks.push((at, branch.length));
                branch.read_many(1, input)?;
            }
            _ => {}
        }
        Some(())
    }
}
