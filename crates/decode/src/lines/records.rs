use std::{borrow::Cow, sync::Arc};

use bucketline_core::Result;
use bucketline_schema::{Columns, Shape};

use super::{Cell, LineParser, record_length, without_line_end};
use crate::{
    Decoded,
    block::{Origin, Records},
    table::{self, Column, Halves, Parse, Step, Stop, Table, unique_names},
    text::{Text, check_record_size},
};

pub(super) struct LineRecords<P> {
    pub text: Text,
    pub parser: Arc<P>,
}

impl<P: LineParser> LineRecords<P> {
    /// Where each record ends.
    fn ends(&self) -> impl Iterator<Item = usize> {
        let next = |&start: &usize| {
            let rest = &self.text.bytes[start..];
            (!rest.is_empty()).then(|| start + record_length(&*self.parser, rest))
        };
        std::iter::successors(next(&0), next)
    }
}

/// Gives cells to their columns. Most records have the names of the one before, so it keeps those.
#[derive(Default)]
struct Binder<'a> {
    names: Vec<Cow<'a, str>>,
    columns: Vec<usize>,
}

impl<'a> Binder<'a> {
    fn store<C: Column>(&mut self, cells: &[Cell<'a>], table: &mut Table<C>) -> Step {
        if !cells.iter().map(|cell| &cell.name).eq(&self.names) {
            self.bind(cells, table)?;
        }
        for (cell, &index) in cells.iter().zip(&self.columns) {
            if cell.is_text
                && let Some(seen) = table.fields.column(index).seen()
                && !seen.has_text()
            {
                // The empty string is nothing but text.
                seen.see_string("");
            }
            table.fields.repeat(index, cell.value.as_deref(), 1)?;
        }
        table.end_records(1)
    }

    /// A name that a record repeats is numbered, as in a header.
    fn bind<C: Column>(&mut self, cells: &[Cell<'a>], table: &mut Table<C>) -> Step {
        self.names = cells.iter().map(|cell| cell.name.clone()).collect();
        let mut sorted: Vec<_> = self.names.iter().collect();
        sorted.sort_unstable();
        self.columns = if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            unique_names(&self.names)
                .iter()
                .map(|it| table.fields.index(it))
                .collect::<Step<_>>()?
        } else {
            self.names.iter().map(|it| table.fields.index(it)).collect::<Step<_>>()?
        };
        Ok(())
    }
}

impl<P: LineParser> Parse for LineRecords<P> {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        let (text, mut binder, mut cells) = (self.text.as_str()?, Binder::default(), Vec::new());
        let mut start = 0;
        for end in self.ends() {
            let record = &text[start..][..without_line_end(&text.as_bytes()[start..end]).len()];
            if P::KEEPS_BLANKS || !record.trim_ascii().is_empty() {
                cells.clear();
                check_record_size(record.len(), origin.limits.max_record_size)
                    .and_then(|()| self.parser.read(record, &mut cells).map_err(Stop::invalid))
                    .and_then(|()| binder.store(&cells, table))
                    .map_err(|stop| stop.map(|error| self.text.invalid(start, error)))?;
            }
            table.note_progress(end, text.len());
            start = end;
        }
        Ok(())
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        self.text.halve(self.ends(), |text| Self { text, parser: self.parser.clone() })
    }
}

impl<P: LineParser> Records for LineRecords<P> {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        table::observe(self, origin)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        table::decode(self, origin, columns)
    }
}
