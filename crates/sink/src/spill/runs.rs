//! Sorted runs in temporary files, and their merge. All of this blocks.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    fs::File,
    io::{BufReader, Seek},
    iter,
};

use bucketline_schema::Chunk;

use super::page::{Page, Result, alike};

/// So many runs of one level become one of the next, which bounds the pages that a merge holds.
const FAN_IN: usize = 128;
/// A piece of a page counts as at least this large, for the arrays that describe it.
const LEAST_PIECE: usize = 256;

/// The records of a route, with its number and about how many bytes they take.
pub(super) struct Piece {
    pub id: u32,
    pub chunk: Chunk,
    bytes: usize,
}

type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

/// The runs of one resource, oldest first.
#[derive(Default)]
pub(super) struct Runs(Vec<Run>);

/// The file has no name, so nobody else opens it, and the system frees it even after a crash.
struct Run {
    file: File,
    pages: usize,
    /// How many merges its records have been through.
    level: usize,
}

impl Runs {
    pub fn add(
        &mut self,
        pages: impl Iterator<Item = Result<Page>>,
        page_size: usize,
    ) -> Result<()> {
        self.0.push(Run::write(pages, 0)?);
        while let Some(first) = self.0.len().checked_sub(FAN_IN)
            && let level = self.0[first].level
            && self.0[first..].iter().all(|run| run.level == level)
        {
            let mut merge = Merge::new(self.0.drain(first..).map(Run::pieces).collect())?;
            let pages = iter::from_fn(|| merge.page(page_size, false).transpose());
            self.0.push(Run::write(pages, level + 1)?);
        }
        Ok(())
    }

    /// All records, with those of `last` as the newest.
    pub fn merge(self, last: impl Iterator<Item = Result<Page>> + Send + 'static) -> Result<Merge> {
        Merge::new(self.0.into_iter().map(Run::pieces).chain([pieces(last)]).collect())
    }
}

impl Run {
    fn write(pages: impl Iterator<Item = Result<Page>>, level: usize) -> Result<Self> {
        let (mut run, mut scratch) =
            (Self { file: tempfile::tempfile()?, pages: 0, level }, Vec::new());
        for page in pages {
            page?.write(&mut run.file, &mut scratch)?;
            run.pages += 1;
        }
        run.file.rewind()?;
        Ok(run)
    }

    fn pieces(self) -> Pieces {
        let mut file = BufReader::new(self.file);
        pieces((0..self.pages).map(move |_| Page::read(&mut file)))
    }
}

fn pieces(pages: impl Iterator<Item = Result<Page>> + Send + 'static) -> Pieces {
    Box::new(pages.flat_map(|page| -> Pieces {
        let page = match page {
            Ok(page) => page,
            Err(error) => return Box::new(iter::once(Err(error))),
        };
        let row = page.chunk.memory_size().div_ceil(page.chunk.rows());
        Box::new(page.pieces().map(move |(id, chunk)| {
            Ok(Piece { id, bytes: (row * chunk.rows()).max(LEAST_PIECE), chunk })
        }))
    }))
}

/// Gives the records of several runs by route, and within that from the oldest run to the newest.
pub(super) struct Merge {
    runs: Vec<(Pieces, Option<Piece>)>,
    /// The route of each run's next piece, and that run.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
}

impl Merge {
    fn new(runs: Vec<Pieces>) -> Result<Self> {
        let runs = runs.into_iter().map(|run| (run, None)).collect();
        let mut merge = Self { runs, queue: BinaryHeap::new() };
        (0..merge.runs.len()).try_for_each(|at| merge.advance(at).map(drop))?;
        Ok(merge)
    }

    /// The next `size` bytes or so. With `one_route`, it ends where its route does.
    pub fn page(&mut self, size: usize, one_route: bool) -> Result<Option<Page>> {
        let (mut taken, mut bytes) = (Vec::<(u32, Chunk)>::new(), 0);
        while let Some(&Reverse((id, at))) = self.queue.peek().filter(|_| bytes < size) {
            if let (Some((last_id, last)), Some(next)) = (taken.last(), &self.runs[at].1)
                && (!alike(last, &next.chunk) || (one_route && *last_id != id))
            {
                break;
            }
            self.queue.pop();
            if let Some(piece) = self.advance(at)? {
                bytes += piece.bytes;
                taken.push((id, piece.chunk));
            }
        }
        (!taken.is_empty()).then(|| Page::join(taken)).transpose()
    }

    /// Moves run `at` on, and gives the piece that was its next.
    fn advance(&mut self, at: usize) -> Result<Option<Piece>> {
        let (run, head) = &mut self.runs[at];
        let next = run.next().transpose()?;
        self.queue.extend(next.as_ref().map(|piece| Reverse((piece.id, at))));
        Ok(std::mem::replace(head, next))
    }
}
