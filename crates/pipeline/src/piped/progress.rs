//! How far a segment has been read, and which of its bytes no later read needs. No I/O.

use std::ops::Range;

use bucketline_core::Position;
use bucketline_decode::HEAD_SIZE;
use bucketline_reader::Cursor;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub cursor: Cursor,
    /// At most one for each nesting. The head before them tells the format and holds the header.
    pub gaps: Vec<Range<Position>>,
    pub is_done: bool,
    /// The segment was found to be in no spool that this job has now, and the user was told.
    pub is_away: bool,
}

impl Progress {
    pub fn move_to(&mut self, cursor: Cursor) {
        self.cursor = cursor;
        let position = cursor.position;
        match self.gaps.iter().position(|gap| gap.start.nesting == position.nesting) {
            Some(at) => {
                self.gaps.truncate(at + 1);
                self.gaps[at].end = position;
            }
            None if position.offset >= HEAD_SIZE as u64 => self.gaps.push(position..position),
            None => {}
        }
    }

    pub fn offset(&self) -> u64 {
        self.cursor.position.offset
    }

    pub fn unneeded(&self) -> Vec<Range<u64>> {
        self.gaps.iter().map(|gap| gap.start.offset..gap.end.offset).collect()
    }
}

#[cfg(test)]
#[test]
fn a_gap_joins_only_positions_of_one_nesting() {
    let mut progress = Progress::default();
    let steps = [
        (10, 1, vec![]),
        (100, 1, vec![(100, 100)]),
        (200, 1, vec![(100, 200)]),
        (300, 0, vec![(100, 200), (300, 300)]),
        (400, 0, vec![(100, 200), (300, 400)]),
        (500, 1, vec![(100, 500)]),
    ];
    for (kib, nesting, expected) in steps {
        let position = Position { offset: kib << 10, nesting, ..Position::default() };
        progress.move_to(Cursor { position, skip: 0 });
        let gaps = progress.unneeded().into_iter().map(|gap| (gap.start >> 10, gap.end >> 10));
        assert_eq!(gaps.collect::<Vec<_>>(), expected);
    }
}
