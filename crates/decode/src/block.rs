use std::{fmt, sync::Arc};

use bucketline_core::{Error, Position, Result};
use bucketline_schema::{Chunk, Columns, Shape};

use crate::Limits;

/// Whole records of one object, independent of all other blocks. It may hold none.
///
/// Errors name the object, the line or row, and the cause.
pub struct Block {
    origin: Arc<Origin>,
    records: Box<dyn Records>,
    size: usize,
    end: Position,
}

/// What decoding a block against some columns gave.
#[derive(Debug)]
#[must_use]
pub enum Decoded {
    /// Its records.
    Chunk(Chunk),
    /// Nothing, because observing the block would change the columns.
    Misfit,
}

/// What all blocks of one object share.
pub(crate) struct Origin {
    pub uri: String,
    /// Cells for each record that has no column of that name.
    pub constants: Vec<(String, Option<String>)>,
    pub limits: Limits,
}

/// The blocks of one object, in order.
pub(crate) type Blocks = Box<dyn Iterator<Item = Result<Block>> + Send>;

/// The content of a block, in one format.
pub(crate) trait Records: Send + Sync {
    fn observe(&self, origin: &Origin) -> Result<Shape>;

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded>;

    fn is_json(&self) -> bool {
        false
    }

    fn pass_through(&self, _: &Origin) -> Result<Chunk> {
        Err(Error::config("only JSON can be passed through"))
    }
}

impl Block {
    pub(crate) fn new(
        origin: &Arc<Origin>,
        records: impl Records + 'static,
        size: usize,
        end: Position,
    ) -> Self {
        Self { origin: origin.clone(), records: Box::new(records), size, end }
    }

    /// The bytes of memory that it holds.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The position after its last record, from which a later read can resume.
    pub fn end(&self) -> Position {
        self.end
    }

    /// Whether [`Self::pass_through`] applies.
    pub fn is_json(&self) -> bool {
        self.records.is_json()
    }

    /// Checks the records and notes what values they hold.
    pub fn observe(&self) -> Result<Shape> {
        self.named(self.records.observe(&self.origin))
    }

    /// Decodes the records to a batch. They always fit columns resolved from a shape that has them.
    pub fn decode(&self, columns: &Columns) -> Result<Decoded> {
        self.named(self.records.decode(&self.origin, columns))
    }

    /// Checks JSON records and gives them back one to a line, with their digits and keys untouched.
    pub fn pass_through(&self) -> Result<Chunk> {
        self.named(self.records.pass_through(&self.origin))
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.context(&self.origin.uri))
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("uri", &self.origin.uri).field("end", &self.end).finish()
    }
}

impl Origin {
    /// The error for content of this object that cannot be read.
    pub fn invalid(&self, cause: impl fmt::Display) -> Error {
        Error::data(format!("{}: {cause}", self.uri))
    }

    /// The error for a fault of the input itself. One of ours passes unchanged.
    pub fn failed(&self, error: std::io::Error) -> Error {
        Error::inside(&error).unwrap_or_else(|| Error::from(error).context(&self.uri))
    }
}
