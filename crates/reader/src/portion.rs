//! Cuts a decoded block at any record. Places count rejects as well as rows. No I/O.

use bucketline_decode::{Output, Reject};
use bucketline_schema::{Chunk, RESCUED};

pub(crate) fn records_in(output: &Output) -> usize {
    output.chunk.rows() + output.rejects.len()
}

/// The records from place `from` on, with at most `max_rows` rows.
pub(crate) fn portion(output: &Output, from: usize, max_rows: usize) -> Output {
    let Output { chunk, rejects, rescued } = output;
    if from == 0 && chunk.rows() <= max_rows {
        return output.clone();
    }
    let passed = rejects.iter().enumerate().take_while(|(at, r)| r.rows_before + at < from).count();
    let first = from - passed;
    let end = chunk.rows().min(first.saturating_add(max_rows));
    let rejects = rejects[passed..].iter().take_while(|reject| reject.rows_before <= end);
    let rejects = rejects.map(|it| Reject { rows_before: it.rows_before - first, ..it.clone() });
    let chunk = chunk.slice(first, end - first);
    let rescued = match &chunk {
        Chunk::Batch(batch) if *rescued > 0 => {
            batch.column_by_name(RESCUED).map_or(0, |column| column.len() - column.null_count())
        }
        _ => 0,
    };
    Output { chunk, rejects: rejects.collect(), rescued: rescued as u64 }
}

#[cfg(test)]
#[test]
fn portions_hold_each_record_once() {
    use bucketline_schema::JsonLines;

    let reject = |rows_before| Reject {
        line: 0,
        offset: 0,
        raw: Vec::new(),
        reason: String::new(),
        rows_before,
    };
    let chunk = Chunk::Json(JsonLines::from_checked("{}\n".repeat(5).into(), 5));
    let output = Output { chunk, rejects: [0, 0, 2, 3, 5].map(reject).into(), rescued: 0 };
    for start in 0..10 {
        for max_rows in 1..7 {
            let mut place = start;
            while place < 10 {
                let part = portion(&output, place, max_rows);
                assert!(part.chunk.rows() <= max_rows && records_in(&part) > 0);
                assert!(part.rejects.iter().all(|it| it.rows_before <= part.chunk.rows()));
                place += records_in(&part);
            }
            assert_eq!(place, 10, "from {start} by {max_rows}");
        }
    }
}
