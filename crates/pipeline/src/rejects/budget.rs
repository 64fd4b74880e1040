//! How many rejects a run has, and how many it may have.

use std::str::FromStr;

use bucketline_core::{Error, Result};

/// The most rejects of a run. It parses from `100` or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// This many.
    Count(u64),
    /// This many in a hundred of what was read.
    Percent(f64),
}

impl Budget {
    pub(super) fn is_exceeded_by(self, score: Score) -> bool {
        match self {
            Self::Count(most) => score.bad() > most,
            Self::Percent(most) => score.bad() as f64 * 100. > most * score.all() as f64,
        }
    }
}

impl FromStr for Budget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let budget = match text.strip_suffix('%') {
            Some(number) => {
                number.parse().ok().filter(|p| (0. ..=100.).contains(p)).map(Self::Percent)
            }
            None => text.parse().ok().map(Self::Count),
        };
        budget.ok_or_else(|| {
            Error::config("a budget is a count such as 100, or a share such as 0.5%")
        })
    }
}

/// Records and objects, read and rejected.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    pub good_rows: u64,
    pub bad_rows: u64,
    pub bad_objects: u64,
}

impl std::ops::Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            good_rows: self.good_rows + other.good_rows,
            bad_rows: self.bad_rows + other.bad_rows,
            bad_objects: self.bad_objects + other.bad_objects,
        }
    }
}

impl Score {
    pub fn bad(self) -> u64 {
        self.bad_rows + self.bad_objects
    }

    pub fn all(self) -> u64 {
        self.bad() + self.good_rows
    }
}
