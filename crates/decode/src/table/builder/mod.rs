mod declared;
mod finish;
mod mode;

use arrow_buffer::{ArrowNativeType, MutableBuffer, NullBufferBuilder, ToByteSlice};
use bucketline_schema::{Class, Kind, Number, Rule, parse_bool};
use mode::{Mode, date, decimal, time};

use super::{Cells, Column, Fields, Step, Stop, cell_to_json};
use crate::text::{Cursor, append_prefix, compact};

/// Writes values straight into the buffers of an Arrow array.
///
/// An inferred type takes exactly the values that would not have changed it. A type that the user
/// asked for also takes any other spelling of a value that it holds exactly. A published type
/// takes the values of its own sort that it holds exactly.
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
    rule: Rule,
}

enum Parts<'a> {
    None,
    Item(Box<Builder<'a>>),
    Fields(Box<Fields<Builder<'a>>>),
}

impl<'a> Builder<'a> {
    pub fn new(kind: &'a Kind, rule: Rule) -> Self {
        let parts = match kind {
            Kind::List(item) => Parts::Item(Self::new(item, rule).into()),
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|(name, kind)| (&**name, Self::new(kind, rule)));
                Parts::Fields(Fields::new(fields).into())
            }
            _ => Parts::None,
        };
        let (values, nulls) = (MutableBuffer::new(0), NullBufferBuilder::new(0));
        Self { mode: Mode::of(kind), len: 0, values, offsets: vec![0], nulls, parts, kind, rule }
    }

    /// Stands in for a column that the batch lacks. `rule` says what becomes of its values.
    pub fn absent(rule: Rule) -> Self {
        Self { mode: Mode::Absent, ..Self::new(&Kind::Json, rule) }
    }

    /// Checks values and drops them.
    pub fn ignoring() -> Self {
        Self { mode: Mode::Ignored, ..Self::absent(Rule::Inferred) }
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
            Mode::Decimal(scale) => self.push(decimal(number, scale)),
            _ => false,
        }
    }

    #[inline(always)]
    fn push_string(&mut self, text: &str) -> bool {
        match self.mode {
            Mode::Text => self.push_text(text),
            Mode::Date => self.push(date(text)),
            Mode::Time(class) => self.push(time(text, class)),
            _ => Class::of_string(text) == Class::Text && self.push_first_text(text),
        }
    }

    /// Plain text in a column of nulls keeps it a string column, which then takes any string.
    fn push_first_text(&mut self, text: &str) -> bool {
        self.mode = Mode::Text;
        self.push_text(text)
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
            _ if self.mode == Mode::Ignored => _ = cursor.skip(depth)?,
            _ if self.rule == Rule::Inferred => return Ok(false),
            (b'"', _) if self.rule == Rule::Published => {
                return Ok(cursor
                    .string()?
                    .is_some_and(|it| self.push_alike(Class::of_string(it), it)));
            }
            (b'-'..=b'9', _) if self.rule == Rule::Published => {
                return Ok(self.push_alike(Class::Number, cursor.skip(depth)?));
            }
            _ if self.rule == Rule::Published => return Ok(false),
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

    fn push_alike(&mut self, class: Class, text: &str) -> bool {
        matches!(self.kind, Kind::Plain(it) if declared::is_alike(it, class, text))
            && self.push_declared(text)
    }

    /// Takes cells of one width in a tight loop, for as long as `parse` knows them.
    #[inline(never)]
    fn run<T: ArrowNativeType>(
        &mut self,
        cells: impl Cells,
        parse: impl Fn(usize) -> Option<T>,
    ) -> Result<(), usize> {
        let (mut values, mut at) = ([T::default(); 32], 0);
        while at < cells.count() {
            let (mut taken, wanted) = (0, values.len().min(cells.count() - at));
            while taken < wanted
                && let Some(value) = parse(at + taken)
            {
                values[taken] = value;
                taken += 1;
            }
            self.values.extend_from_slice(&values[..taken]);
            (self.len, at) = (self.len + taken, at + taken);
            if taken < wanted {
                self.other_cell(cells.get(at), cells.written().get(at)).map_err(|_| at)?;
                at += 1;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn run_text(&mut self, cells: impl Cells) {
        for at in 0..cells.count() {
            match cells.bytes(at) {
                Some((source, length)) => {
                    self.push_prefix(source, length);
                    self.len += 1;
                }
                None => self.nulls(1),
            }
        }
    }

    #[inline(always)]
    fn push_prefix(&mut self, source: &[u8], length: usize) -> bool {
        append_prefix(&mut self.values, source, length);
        self.offsets.push(self.values.len() as i32);
        true
    }

    /// Takes a cell that is not a scalar of the column's own type.
    #[inline(never)]
    fn other_cell(&mut self, cell: Option<&str>, written: Option<&str>) -> Step {
        let Some((cell, written)) = cell.zip(written) else {
            self.nulls(1);
            return Ok(());
        };
        if self.rule == Rule::Asked && matches!(self.mode, Mode::Json | Mode::Nested) {
            // The column's type bounds the recursion, so the text may nest to any depth.
            let mut cursor = Cursor::new(written, usize::MAX);
            let fits = self.json(&mut cursor, 0).is_ok() && cursor.is_at_end();
            return if fits { Ok(()) } else { Err(Stop::Misfit) };
        }
        let fits = match self.mode {
            Mode::Json => self.push_text(&cell_to_json(written)),
            Mode::Text => self.push_text(written),
            Mode::Unseen => Class::of_cell(cell) == Class::Text && self.push_first_text(written),
            Mode::Ignored => true,
            _ => match self.rule {
                Rule::Inferred => false,
                Rule::Asked => self.push_declared(cell),
                Rule::Published => self.push_alike(Class::of_cell(cell), cell),
            },
        };
        self.count(fits)
    }

    #[inline(always)]
    fn count(&mut self, fits: bool) -> Step {
        self.len += 1;
        if fits { Ok(()) } else { Err(Stop::Misfit) }
    }
}

impl Column for Builder<'_> {
    #[inline(always)]
    fn json(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        let (byte, start) = (cursor.peek(), cursor.at);
        let fits = match (self.mode, byte) {
            (_, b'n') => return cursor.null().map(|()| self.nulls(1)),
            (Mode::Text, b'"') if let Some((source, length)) = cursor.plain_string() => {
                self.push_prefix(source, length)
            }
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

    fn cells(&mut self, cells: impl Cells) -> Result<(), usize> {
        match self.mode {
            Mode::Int => self.run(cells, move |at| cells.number(at)?.to_i64()),
            Mode::Float => self.run(cells, move |at| cells.number(at)?.to_f64()),
            Mode::Decimal(scale) => self.run(cells, move |at| decimal(cells.number(at)?, scale)),
            Mode::Bool => self.run(cells, move |at| parse_bool(cells.get(at)?).map(u8::from)),
            Mode::Date => self.run(cells, move |at| date(cells.get(at)?)),
            Mode::Time(class) => self.run(cells, move |at| time(cells.get(at)?, class)),
            Mode::Ignored => Ok(()),
            Mode::Text => {
                self.run_text(cells.written());
                Ok(())
            }
            _ => {
                let written = cells.written();
                (0..cells.count()).try_for_each(|at| {
                    self.other_cell(cells.get(at), written.get(at)).map_err(|_| at)
                })
            }
        }
    }

    fn nulls(&mut self, count: usize) {
        if matches!(self.mode, Mode::Absent | Mode::Ignored) {
            return;
        }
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

    fn reserve(&mut self, growth: f32) {
        let more = |held: usize| (held as f32 * growth) as usize;
        self.values.reserve(more(self.values.len()));
        self.offsets.reserve(more(self.offsets.len() - 1));
        match &mut self.parts {
            Parts::Fields(fields) => fields.reserve(growth),
            Parts::Item(item) => item.reserve(growth),
            Parts::None => {}
        }
    }

    fn truncate(&mut self, rows: usize) {
        self.len = rows;
        if self.nulls.len() > rows {
            self.nulls.truncate(rows);
        }
        self.offsets.truncate(rows + 1);
        let end = self.offsets.last().map_or(0, |&end| end as usize);
        match (&mut self.parts, self.kind) {
            (Parts::Fields(fields), _) => fields.truncate(rows),
            (Parts::Item(item), _) => item.truncate(end),
            _ if self.mode.is_string() => self.values.truncate(end),
            (_, Kind::Plain(it)) => self.values.truncate(rows * it.primitive_width().unwrap_or(1)),
            _ => {}
        }
    }

    fn rule(&self) -> (Rule, Option<&Kind>) {
        (self.rule, (self.mode != Mode::Absent).then_some(self.kind))
    }
}
