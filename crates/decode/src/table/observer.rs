use bucketline_schema::{Kind, MAX_OBJECT_KEYS, Rule, Seen};

use super::{Cells, Column, Fields, Step, Stop, short};
use crate::text::{
    Cursor,
    lanes::{low_bits, places},
};

/// Lists and objects deeper than this are JSON text: other readers of Parquet refuse deep schemas.
const MAX_TYPED_DEPTH: usize = 24;

/// Notes what values a column holds.
#[derive(Default)]
pub(crate) struct Observer {
    seen: Seen,
    /// What the format noted by itself. It is kept apart, since XML's values merge by other rules.
    noted: Seen,
    item: Option<Box<Observer>>,
    fields: Option<Box<Fields<Observer>>>,
    /// Only JSON text can hold the values, so their parts no longer matter.
    opaque: bool,
}

impl Observer {
    pub fn finish(mut self) -> Seen {
        if self.opaque {
            return Seen::opaque();
        }
        self.seen.merge(self.noted);
        if let Some(item) = self.item {
            self.seen.merge(Seen::list(item.finish()));
        }
        if let Some(fields) = self.fields {
            self.seen.merge(Seen::object(fields.finish().map(|(name, it)| (name, it.finish()))));
        }
        self.seen
    }

    fn see_cell(&mut self, cell: &str) {
        if !self.seen.has_text() {
            self.seen.see_cell(cell);
        }
    }

    #[inline(never)]
    fn nested(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        let start = cursor.at;
        if !self.opaque && depth <= MAX_TYPED_DEPTH {
            match self.parts(cursor, depth) {
                Err(Stop::Misfit) => cursor.at = start,
                step => return step,
            }
        }
        (self.opaque, self.item, self.fields) = (true, None, None);
        cursor.skip(depth).map(drop)
    }

    fn parts(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        if cursor.peek() == b'{' {
            let new = || Fields::new([]).open(MAX_OBJECT_KEYS, Self::default).into();
            let fields = self.fields.get_or_insert_with(new);
            return fields.nested_object(fields.rows() + 1, cursor, depth);
        }
        let item = self.item.get_or_insert_default();
        let mut more = cursor.enter(b']', depth)?;
        while more {
            item.json(0, cursor, depth + 1)?;
            more = cursor.more(b']')?;
        }
        Ok(())
    }
}

impl Column for Observer {
    #[inline(always)]
    fn json(&mut self, _: usize, cursor: &mut Cursor, depth: usize) -> Step {
        match cursor.peek() {
            b'"' => match cursor.string()? {
                Some(text) => self.seen.see_string(text),
                None => self.opaque = true,
            },
            b'{' | b'[' => self.nested(cursor, depth)?,
            b't' | b'f' => cursor.bool().map(|_| self.seen.see_bool())?,
            b'n' => cursor.null()?,
            _ => self.seen.see_number(&cursor.number()?),
        }
        Ok(())
    }

    fn cell(&mut self, _: usize, cell: &str) -> Step {
        self.see_cell(cell);
        Ok(())
    }

    fn cells(&mut self, _: usize, cells: Cells) -> Result<(), usize> {
        let mut room = String::new();
        for spans in cells.spans.chunks(short::RUN) {
            if self.seen.has_text() {
                break;
            }
            let telling = |point| short::telling(cells.text.as_bytes(), spans, point);
            let chosen = places(cells.point().map_or(low_bits(spans.len()), telling));
            for span in chosen.map(|at| spans[at]).filter(|&span| !cells.is_null(span)) {
                let text = cells.written(span);
                self.see_cell(cells.standard(&text, &mut room));
            }
        }
        Ok(())
    }

    fn seen(&mut self) -> Option<&mut Seen> {
        Some(&mut self.noted)
    }

    fn rule(&self) -> (Rule, Option<&Kind>) {
        (Rule::Inferred, None)
    }
}
