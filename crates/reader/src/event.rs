use std::sync::Arc;

use bucketline_core::{Crc32c, Error};
use bucketline_decode::Reject;
use bucketline_schema::Chunk;

use crate::{Cursor, Object};

/// What reading brings next.
#[derive(Debug)]
pub enum Event {
    /// Records. When a value does not fit the columns so far, they widen: the chunk then has
    /// another schema than the earlier ones of its resource.
    Records {
        /// Where they come from.
        object: Arc<Object>,
        /// The records that were read. It is empty only if there are rejects.
        chunk: Chunk,
        /// The records between them that were not, where rejects are allowed.
        rejects: Vec<Reject>,
        /// How many rows have a value in `_rescued`.
        rescued: u64,
        /// The place of the record after them.
        next: Cursor,
    },
    /// An object was read to its end.
    Finished {
        /// The object.
        object: Arc<Object>,
        /// Its checksum, if known.
        crc32c: Option<Crc32c>,
    },
    /// The rest of an object cannot be read, for this reason. Unless rejects are allowed, that is
    /// an error instead. The object has its checksum, if that is known.
    Broken(Arc<Object>, Error),
    /// The generation was deleted or replaced before its end was read.
    Missing(Arc<Object>),
}

impl Event {
    pub(crate) fn broken(mut object: Arc<Object>, crc32c: Option<Crc32c>, cause: Error) -> Self {
        Arc::make_mut(&mut object).info.crc32c = crc32c;
        Self::Broken(object, cause)
    }
}
