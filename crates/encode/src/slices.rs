//! Renders rows in slices of a steady size, on all cores.

use std::ops::Range;

use bucketline_core::Result;
use bytes::Bytes;
use rayon::prelude::*;

/// The bytes that one task renders. Less is not worth a hand-over to another thread.
pub(crate) const SLICE: usize = 256 << 10;

/// Has `write` render each of `rows` rows. Gives `emit` the bytes in order, with their row count.
pub(crate) fn render(
    rows: usize,
    write: impl Fn(usize, &mut Vec<u8>) -> Result<()> + Sync,
    emit: impl FnMut(usize, Bytes) -> Result<()>,
) -> Result<()> {
    render_ranges(rows, |mut range, out| range.try_for_each(|row| write(row, out)), emit)
}

/// The same, for a `write` that renders several rows at once.
pub(crate) fn render_ranges(
    rows: usize,
    write: impl Fn(Range<usize>, &mut Vec<u8>) -> Result<()> + Sync,
    mut emit: impl FnMut(usize, Bytes) -> Result<()>,
) -> Result<()> {
    // Each round tells the next how long a row is.
    let (mut done, mut first) = (0, Vec::with_capacity(1024));
    while done < rows && first.len() < SLICE / 32 {
        let end = rows.min(4 * done + 4);
        write(done..end, &mut first)?;
        done = end;
    }
    let mut width = first.len().div_ceil(done.max(1));
    emit(done, fitted(first))?;
    while done < rows {
        let step = SLICE.div_ceil(width.max(1));
        let end = rows.min(done + step * 4 * rayon::current_num_threads());
        let slice = |start: usize| fill(start..end.min(start + step), width, &write);
        let slices: Vec<_> = match end - done <= step {
            true => vec![slice(done)],
            false => (done..end).into_par_iter().step_by(step).map(slice).collect(),
        };
        let mut size = 0;
        for slice in slices {
            let (count, bytes) = slice?;
            size += bytes.len();
            emit(count, bytes)?;
        }
        width = size.div_ceil(end - done);
        done = end;
    }
    Ok(())
}

fn fill(
    rows: Range<usize>,
    width: usize,
    write: impl Fn(Range<usize>, &mut Vec<u8>) -> Result<()>,
) -> Result<(usize, Bytes)> {
    let count = rows.len();
    let mut bytes = Vec::with_capacity(count * (width + width / 8));
    write(rows, &mut bytes)?;
    Ok((count, fitted(bytes)))
}

/// Gives back spare capacity, if there is so much that the length would misstate the memory.
pub(crate) fn fitted(mut bytes: Vec<u8>) -> Bytes {
    bytes.shrink_to(bytes.len() + bytes.len() / 4);
    bytes.into()
}
