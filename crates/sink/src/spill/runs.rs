//! Sorted runs in temporary files, and their merge. All of this blocks.

use std::{cmp::Reverse, collections::BinaryHeap, iter, rc::Rc};

use rayon::prelude::*;

use super::{
    Result,
    file::{self, Pages},
    join::join,
    page::{Page, Span},
    records::{Records, alike},
};

/// So many runs of one level become one of the next, which bounds the pages that a merge holds.
const FAN_IN: usize = 128;

/// The runs of one resource, oldest first, each with the number of merges that it has been through.
#[derive(Default)]
pub(super) struct Runs(Vec<(Pages, usize)>);

impl Runs {
    /// Adds `run`, in pages of about `size` bytes.
    pub fn add(&mut self, run: Page, size: usize) -> Result<()> {
        self.0.push((file::write(iter::once(Ok(run)), size)?, 0));
        while let Some(first) = self.0.len().checked_sub(FAN_IN)
            && let level = self.0[first].1
            && self.0[first..].iter().all(|run| run.1 == level)
        {
            let merged = Self(self.0.split_off(first)).merge(None, 8 * size)?;
            self.0.push((file::write(merged, size)?, level + 1));
        }
        Ok(())
    }

    /// All records, with those of `last` as the newest, in pages of about `size` bytes.
    pub fn merge(
        self,
        last: Option<Page>,
        size: usize,
    ) -> Result<impl Iterator<Item = Result<Page>>> {
        let stored =
            self.0.into_iter().map(|(mut pages, _)| Ok((pages.next().transpose()?, Some(pages))));
        let mut merge = Merge::default();
        for run in stored.chain([Result::Ok((last, None))]) {
            if let (Some(page), rest) = run? {
                merge.queue.push(Reverse((page.spans[0].id, merge.cursors.len())));
                merge.cursors.push(Cursor::new(page, rest));
            }
        }
        Ok(iter::from_fn(move || merge.page(size).transpose()))
    }
}

/// Where the next record of a run is.
struct Cursor {
    records: Rc<Records>,
    row: usize,
    /// Those from `row` on, last first.
    spans: Vec<Span>,
    rest: Option<Pages>,
    /// The position of `records` among the sources of the page that is being merged.
    source: Option<usize>,
}

impl Cursor {
    fn new(Page { mut spans, records }: Page, rest: Option<Pages>) -> Self {
        spans.reverse();
        Self { records: records.into(), row: 0, spans, rest, source: None }
    }

    /// Passes `rows` of the next span, and gives the route that follows.
    fn advance(&mut self, rows: usize) -> Result<Option<u32>> {
        self.row += rows;
        self.spans.pop_if(|span| {
            span.rows -= rows;
            span.rows == 0
        });
        if self.spans.is_empty()
            && let Some(page) = self.rest.as_mut().and_then(Pages::next)
        {
            *self = Self::new(page?, self.rest.take());
        }
        Ok(self.spans.last().map(|span| span.id))
    }
}

/// Gives the records of several runs by route, and within that from the oldest run to the newest.
#[derive(Default)]
struct Merge {
    cursors: Vec<Cursor>,
    /// The route of each run's next record, and that run.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
}

impl Merge {
    /// The next `size` bytes or so. From half of that on, it ends where a route does.
    fn page(&mut self, size: usize) -> Result<Option<Page>> {
        let (mut sources, mut stretches) = (Vec::<Rc<Records>>::new(), Vec::new());
        let (mut spans, mut bytes) = (Vec::<Span>::new(), 0);
        self.cursors.iter_mut().for_each(|cursor| cursor.source = None);
        while let Some(&Reverse((id, at))) = self.queue.peek() {
            let Cursor { records, row, spans: next, source, .. } = &mut self.cursors[at];
            let open = spans.last_mut().filter(|span| span.id == id);
            let is_full = bytes >= if open.is_some() { size } else { size / 2 };
            if is_full || sources.first().is_some_and(|first| !alike(&first.chunk, &records.chunk))
            {
                break;
            }
            let rows = records.fitting(*row, next[next.len() - 1].rows, size);
            match open {
                Some(span) => span.rows += rows,
                None => spans.push(Span { id, rows }),
            }
            let source = *source.get_or_insert_with(|| {
                sources.push(records.clone());
                sources.len() - 1
            });
            stretches.push((source, *row..*row + rows));
            bytes += records.size(*row, rows);
            self.queue.pop();
            self.queue.extend(self.cursors[at].advance(rows)?.map(|id| Reverse((id, at))));
        }
        let sources: Vec<_> = sources.iter().map(Rc::as_ref).collect();
        let page = || Ok(Page { spans, records: Records::new(join(&sources, &stretches)?) });
        (!stretches.is_empty()).then(page).transpose()
    }
}

/// Closing a file frees its cached pages, which is slow enough to share among the cores.
impl Drop for Merge {
    fn drop(&mut self) {
        let files: Vec<_> = self.cursors.drain(..).filter_map(|cursor| cursor.rest).collect();
        files.into_par_iter().for_each(drop);
    }
}
