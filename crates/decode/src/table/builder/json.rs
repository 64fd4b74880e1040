//! JSON values into a column.

use bucketline_schema::{Class, Moment, Rule, short_float, short_integer};

use super::{Builder, Mode, Parts, fitting};
use crate::{
    table::{Column, Step, Stop},
    text::{Cursor, compact, plain_length},
};

/// Holds any value that is read without a cursor, and what follows it.
type Window = [u8; 48];

impl Builder<'_> {
    /// Takes a null, or a short value of the column's own type, and gives its length.
    #[inline(always)]
    pub(super) fn put_plain_json(&mut self, row: usize, text: &Window) -> Option<usize> {
        let (first, inside) = (text[0], &text[1..]);
        match self.mode {
            Mode::Text if first == b'"' => {
                let head = inside.first_chunk()?;
                let length = plain_length(head);
                if *inside.get(length)? != b'"' {
                    return None;
                }
                self.text.append_short(head, length);
                self.end_text(row).then_some(length + 2)
            }
            Mode::Int if first != b'n' => {
                let (value, length) = short_integer(text.first_chunk()?)?;
                self.slots.put(row, value.to_ne_bytes());
                Some(length)
            }
            Mode::Float if first != b'n' => {
                let (value, length) = short_float(text.first_chunk()?)?;
                self.slots.put(row, value.to_ne_bytes());
                Some(length)
            }
            Mode::Bool if first != b'n' => {
                let value = text.starts_with(b"true");
                let is_bool = value | text.starts_with(b"false");
                self.put(row, is_bool.then_some([value.into()])).then_some(5 - usize::from(value))
            }
            Mode::Time(_) | Mode::Date if first == b'"' => self.put_plain_moment(row, text),
            _ => text.starts_with(b"null").then_some(4),
        }
    }

    #[inline(never)]
    fn put_plain_moment(&mut self, row: usize, [_, inside @ ..]: &Window) -> Option<usize> {
        let (moment, length) = Moment::scan(inside)?;
        (*inside.get(length)? == b'"' && self.put_moment(row, moment)).then_some(length + 2)
    }

    /// Takes any value that the column can.
    #[inline(never)]
    pub(super) fn put_json(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step {
        let (byte, start) = (cursor.peek(), cursor.at);
        let fits = match (self.mode, byte) {
            (Mode::Struct, b'{') => return self.put_object(row, cursor, depth),
            (Mode::List, b'[') => return self.put_list(row, cursor, depth),
            (Mode::Text, b'"') => cursor.append_string(&mut self.text)? && self.end_text(row),
            (_, b'n') => cursor.null().map(|()| true)?,
            (Mode::Date | Mode::Time(_), b'"') => {
                cursor.string()?.and_then(Moment::parse).is_some_and(|it| self.put_moment(row, it))
            }
            (Mode::Unseen, b'"') => {
                let text = cursor.string()?.filter(|it| Class::of_string(it) == Class::Text);
                text.is_some_and(|text| self.put_first_text(row, text))
            }
            (Mode::Int | Mode::Float | Mode::Decimal(_), b'-'..=b'9') => {
                self.put_number(row, cursor.number()?)
            }
            (Mode::Bool, b'f'..=b't') => self.put(row, Some([cursor.bool()?.into()])),
            _ => false,
        };
        if fits {
            return Ok(());
        }
        cursor.at = start;
        self.put_other_json(row, cursor, depth).and_then(fitting)
    }

    #[inline(never)]
    pub(super) fn put_object(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step {
        let Parts::Fields(fields) = &mut self.parts else { return Err(Stop::Misfit) };
        self.slots.mark(row);
        fields.nested_object(row, cursor, depth)
    }

    #[inline(never)]
    pub(super) fn put_list(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step {
        let Parts::Item(item) = &mut self.parts else { return Err(Stop::Misfit) };
        let mut more = cursor.enter(b']', depth)?;
        while more {
            cursor.peek();
            match item.plain_json(self.items, cursor.rest()) {
                Some(length) => cursor.at += length,
                None => item.json(self.items, cursor, depth + 1)?,
            }
            self.items += 1;
            more = cursor.more(b']')?;
        }
        self.slots.put_end(row, self.items);
        Ok(())
    }

    /// Takes a value that is not of the column's own type, or that is to be JSON text.
    #[inline(never)]
    fn put_other_json(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step<bool> {
        Ok(match (self.mode, self.rule, cursor.peek()) {
            (Mode::EmptyObject, _, b'{') => !cursor.enter(b'}', depth)? && self.put_text(row, "{}"),
            (Mode::Json, ..) => self.put_compact(row, cursor.skip(depth)?),
            (Mode::Ignored, ..) => cursor.skip(depth).map(|_| true)?,
            (_, Rule::Published, b'"') => {
                cursor.string()?.is_some_and(|it| self.put_alike(row, Class::of_string(it), it))
            }
            (_, Rule::Published, b'-'..=b'9') => {
                self.put_alike(row, Class::Number, cursor.skip(depth)?)
            }
            (_, Rule::Inferred | Rule::Published, _) => false,
            (.., b'"') => cursor.string()?.is_some_and(|text| self.put_declared(row, text)),
            (Mode::Text, ..) => self.put_compact(row, cursor.skip(depth)?),
            _ => self.put_declared(row, cursor.skip(depth)?),
        })
    }

    fn put_compact(&mut self, row: usize, json: &str) -> bool {
        compact(json, |piece| self.text.append(piece));
        self.end_text(row)
    }
}
