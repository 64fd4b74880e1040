use std::{fmt, ops::Range, sync::Arc};

use bucketline_core::{Error, Position, Result};
use bucketline_schema::{Chunk, Columns, Overrides, Shape};

use crate::{Limits, Options};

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
    Chunk(Output),
    /// Nothing, because observing the block would change the columns.
    Misfit,
}

/// The records of one block.
#[derive(Clone, Debug)]
pub struct Output {
    /// Those that were read.
    pub chunk: Chunk,
    /// Those that were skipped, in order. There are none without [`Options::rejects`].
    pub rejects: Vec<Reject>,
    /// How many rows had a value moved to `_rescued`.
    pub rescued: u64,
}

/// A record that cannot be parsed, or that breaks a requested type or a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reject {
    /// Its first line, from 1. In formats that are not text, its row.
    pub line: u64,
    /// The bytes of text before it, once decompressed and in UTF-8. Zero in other formats.
    pub offset: u64,
    /// Its text, up to [`Self::MAX_RAW`] bytes. In other formats, its values as JSON.
    pub raw: Vec<u8>,
    /// What is wrong with it.
    pub reason: String,
    /// How many records of its chunk come before it.
    pub rows_before: usize,
}

impl Reject {
    /// The most bytes that are kept of one record.
    pub const MAX_RAW: usize = 1 << 20;

    pub(crate) fn new(line: u64, offset: u64, raw: &[u8]) -> Self {
        let raw = raw[..raw.len().min(Self::MAX_RAW)].to_vec();
        Self { line, offset, raw, reason: String::new(), rows_before: 0 }
    }
}

/// What all blocks of one object share.
#[derive(Clone)]
pub(crate) struct Origin {
    pub uri: String,
    /// Cells for each record that has no column of that name.
    pub constants: Vec<(String, Option<String>)>,
    pub limits: Limits,
    pub rejects: bool,
    /// While observing: the types that the user chose.
    pub asked: Overrides,
    /// What the input leaves out.
    pub gaps: Vec<Range<Position>>,
}

/// The blocks of one object, in order.
pub(crate) type Blocks = Box<dyn Iterator<Item = Result<Block>> + Send>;

/// The content of a block, in one format.
pub(crate) trait Records: Send + Sync {
    fn observe(&self, origin: &Origin) -> Result<Shape>;

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded>;

    /// The bytes that the records take once decoded, if that can be far more than their text.
    fn decoded_size(&self) -> usize {
        0
    }

    fn is_json(&self) -> bool {
        false
    }

    fn pass_through(&self, _: &Origin) -> Result<Output> {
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
        let size = size.max(records.decoded_size());
        Self { origin: origin.clone(), records: Box::new(records), size, end }
    }

    /// About the bytes of memory that it holds, or that its decoded records will if that is more.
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
    ///
    /// With [`Options::rejects`], a record that breaks one of the `asked` types leaves no trace.
    pub fn observe(&self, asked: &Overrides) -> Result<Shape> {
        self.named(if !asked.is_empty() {
            self.records.observe(&Origin { asked: asked.clone(), ..Origin::clone(&self.origin) })
        } else {
            self.records.observe(&self.origin)
        })
    }

    /// Decodes the records to a batch. They always fit columns resolved from a shape that has them.
    pub fn decode(&self, columns: &Columns) -> Result<Decoded> {
        self.named(self.records.decode(&self.origin, columns))
    }

    /// Checks JSON records and gives them back one to a line, with their digits and keys untouched.
    pub fn pass_through(&self) -> Result<Output> {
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
    pub fn new(
        uri: &str,
        constants: Vec<(String, Option<String>)>,
        options: &Options,
    ) -> Arc<Self> {
        let (limits, rejects, asked) = (options.limits, options.rejects, Overrides::default());
        Arc::new(Self { uri: uri.into(), constants, limits, rejects, asked, gaps: Vec::new() })
    }

    /// The error for content of this object that cannot be read.
    pub fn invalid(&self, cause: impl fmt::Display) -> Error {
        Error::data(format!("{}: {cause}", self.uri))
    }

    /// The error for a fault of the input itself. One of ours passes unchanged.
    pub fn failed(&self, error: std::io::Error) -> Error {
        Error::inside(&error).unwrap_or_else(|| Error::from(error).context(&self.uri))
    }
}
