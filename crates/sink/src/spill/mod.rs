//! Brings the records of each partition together, in fixed memory.
//!
//! Records are held until they fill a buffer, sorted by partition, and written to a temporary file
//! as one run. At the end the runs are merged, so that each partition is encoded once.

mod file;
mod held;
mod join;
mod page;
mod records;
mod runs;
mod shuffle;
mod weights;

use arrow_schema::ArrowError;
use bucketline_core::Error;

pub(crate) use self::{
    records::{alike, concat},
    shuffle::Shuffle,
};

type Result<T> = std::result::Result<T, ArrowError>;

pub(crate) fn failed(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, error) => Error::unavailable(format!(
            "cannot keep records in a temporary file under {}: {error}; make room there, point \
             TMPDIR elsewhere, or raise --memory",
            std::env::temp_dir().display()
        )),
        error => Error::data(format!("cannot group records by partition: {error}")),
    }
}
