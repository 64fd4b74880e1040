//! One column, or one part of it, while rows fill it.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BinaryArray, ListArray, StructArray, cast::AsArray, types::UInt8Type,
};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use bucketline_core::{Error, Result};
use bucketline_schema::type_name;

use super::{
    leaf::Leaf,
    members::Members,
    text::invalid,
    walk::{Scalar, Target},
};

pub(super) struct Column {
    field: FieldRef,
    nulls: NullBufferBuilder,
    values: Values,
}

enum Values {
    Leaf(Leaf),
    /// Where each list starts and the last one ends, and their items. Binary is a list of bytes.
    List(Vec<usize>, Box<Column>),
    /// The fields, and how many of them the open object has given.
    Struct(Members<Column>, usize),
}

impl Column {
    /// Room for `rows` values of `field`.
    pub fn new(field: &FieldRef, rows: usize) -> Result<Self> {
        let refuse = |what: String| {
            let name = field.name();
            Error::config(format!("rows cannot fill `{name}`, {what}: write it as a batch"))
        };
        let list = |item| Self::new(item, rows).map(|items| Values::List(vec![0], items.into()));
        let values = match field.data_type() {
            DataType::List(item) => list(item)?,
            DataType::Binary => list(&Field::new(field.name(), DataType::UInt8, false).into())?,
            DataType::Struct(fields) => {
                let part = |field: &FieldRef| Ok((field.name().clone(), Self::new(field, rows)?));
                let members = Members::new(fields.iter().map(part).collect::<Result<Vec<_>>>()?);
                if members.places.len() < fields.len() {
                    return Err(refuse("which has two fields of one name".into()));
                }
                Values::Struct(members, 0)
            }
            other => Values::Leaf(
                Leaf::new(field, rows)
                    .ok_or_else(|| refuse(format!("a column of type {other}")))?,
            ),
        };
        Ok(Self { field: field.clone(), nulls: NullBufferBuilder::new(rows), values })
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        !self.nulls.is_valid(row)
    }

    pub fn finish(mut self) -> Result<ArrayRef> {
        let (rows, nulls) = (self.nulls.len(), self.nulls.finish());
        Ok(match (self.values, self.field.data_type()) {
            (Values::Leaf(leaf), data_type) => leaf.finish(data_type, nulls),
            (Values::List(offsets, items), DataType::List(item)) => {
                let list =
                    ListArray::try_new(item.clone(), narrow(offsets)?, items.finish()?, nulls);
                Arc::new(list.map_err(refused)?)
            }
            (Values::List(offsets, items), _) => {
                let bytes = items.finish()?;
                if bytes.null_count() > 0 {
                    return Err(drift(format!("`{}` has a null byte", self.field.name())));
                }
                let bytes = bytes.as_primitive::<UInt8Type>().values().inner().clone();
                Arc::new(BinaryArray::try_new(narrow(offsets)?, bytes, nulls).map_err(refused)?)
            }
            (Values::Struct(members, _), _) => {
                let fields = members.places.values().map(|part| part.field.clone()).collect();
                let parts =
                    members.places.into_values().map(Self::finish).collect::<Result<_>>()?;
                let array = StructArray::try_new_with_length(fields, parts, nulls, rows);
                Arc::new(array.map_err(refused)?)
            }
        })
    }

    fn push_null(&mut self) {
        self.nulls.append_null();
        match &mut self.values {
            Values::Leaf(leaf) => leaf.pad(),
            Values::List(offsets, items) => offsets.push(items.nulls.len()),
            Values::Struct(members, _) => members.places.values_mut().for_each(Self::push_null),
        }
    }
}

impl Target for Column {
    #[inline(always)]
    fn scalar(&mut self, value: Scalar<'_>) -> bool {
        match (&mut self.values, value) {
            (_, Scalar::Null) => self.push_null(),
            (Values::Leaf(leaf), value) => match leaf.push(value) {
                Some(()) => self.nulls.append_non_null(),
                None => return false,
            },
            _ => return false,
        }
        true
    }

    #[inline]
    fn items(&mut self) -> Option<&mut Self> {
        if let Values::List(_, items) = &mut self.values { Some(items) } else { None }
    }

    #[inline]
    fn end_list(&mut self) {
        if let Values::List(offsets, items) = &mut self.values {
            offsets.push(items.nulls.len());
            self.nulls.append_non_null();
        }
    }

    #[inline]
    fn begin_object(&mut self) -> bool {
        let Values::Struct(members, given) = &mut self.values else { return false };
        members.rewind();
        *given = 0;
        true
    }

    #[inline(always)]
    fn member(&mut self, name: &str) -> Result<&mut Self> {
        let Values::Struct(members, given) = &mut self.values else {
            unreachable!("an object has begun")
        };
        *given += 1;
        match members.find(name).map(|at| &mut members.places[at]) {
            Some(part) if part.nulls.len() == self.nulls.len() => Ok(part),
            found => Err(unwanted(name, found.is_some())),
        }
    }

    #[inline]
    fn end_object(&mut self) {
        self.nulls.append_non_null();
        if let Values::Struct(members, given) = &mut self.values
            && *given < members.places.len()
        {
            let parts = members.places.values_mut();
            parts.filter(|part| part.nulls.len() < self.nulls.len()).for_each(Self::push_null);
        }
    }

    fn misfit(&mut self, json: &str) -> Result<()> {
        if let Values::Leaf(leaf) = &mut self.values
            && leaf.push_json(json).is_some()
        {
            self.nulls.append_non_null();
            return Ok(());
        }
        let (name, kind) = (self.field.name(), type_name(&self.field));
        Err(drift(format!("{json:.60} does not fit `{name}`, a column of type {kind}")))
    }
}

#[cold]
fn unwanted(name: &str, is_repeated: bool) -> Error {
    match is_repeated {
        true => invalid(format_args!("the field {name:?} appears twice")),
        false => drift(format!("there is no column for the field `{name}`")),
    }
}

fn narrow(offsets: Vec<usize>) -> Result<OffsetBuffer<i32>> {
    let offsets: Result<Vec<_>, _> = offsets.into_iter().map(i32::try_from).collect();
    Ok(OffsetBuffer::new(offsets.map_err(|_| invalid("their lists have too many items"))?.into()))
}

pub(super) fn refused(error: ArrowError) -> Error {
    drift(error.to_string())
}

fn drift(cause: String) -> Error {
    Error::drift(format!("{cause}: declare columns that fit all rows"))
}
