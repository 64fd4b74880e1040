//! Records in the order of their routes.

use std::{iter, mem};

use bucketline_schema::Chunk;

use super::records::Records;

/// How many records in a row have the route of this number.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub id: u32,
    pub rows: usize,
}

pub(super) struct Page {
    pub spans: Vec<Span>,
    pub records: Records,
}

impl Page {
    /// The records of each span, which share the page's memory.
    pub fn pieces(&self) -> impl Iterator<Item = (u32, Chunk)> + Send {
        self.spans.iter().scan(0, |row, span| {
            Some((span.id, self.records.slice(mem::replace(row, *row + span.rows), span.rows)))
        })
    }

    /// Cuts the page into parts of about `size` bytes, which share its memory.
    pub fn cut(&self, size: usize) -> impl Iterator<Item = (Vec<Span>, Chunk)> {
        let (mut rest, mut row) = (Vec::from_iter(self.spans.iter().rev().copied()), 0);
        iter::from_fn(move || {
            let (mut spans, first) = (Vec::new(), row);
            while self.records.size(first, row - first) < size
                && let Some(span) = rest.last_mut()
            {
                let rows = self.records.fitting(row, span.rows, size);
                spans.push(Span { id: span.id, rows });
                (row, span.rows) = (row + rows, span.rows - rows);
                rest.pop_if(|span| span.rows == 0);
            }
            (row > first).then(|| (spans, self.records.slice(first, row - first)))
        })
    }
}
