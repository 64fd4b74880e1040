//! The blocking inputs that decoders read: an object in a store, or standard input.

use std::{
    io::{self, Read},
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use bucketline_core::{Crc32c, ObjectInfo, Result};
use bucketline_decode::{self as decode, Input};
use bucketline_store::Store;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use tokio::runtime::Handle;

/// What a decoder left unread of a whole object. Only at its end does a fault on the way show.
#[derive(Clone, Default)]
pub(crate) struct Rest(Arc<Mutex<Option<Pieces>>>);

type Pieces = BoxStream<'static, Result<Bytes>>;

impl Rest {
    fn replace(&self, pieces: Option<Pieces>) -> Option<Pieces> {
        std::mem::replace(&mut self.0.lock().expect("replacing does not panic"), pieces)
    }

    pub async fn check(&self) -> Result<()> {
        let Some(mut pieces) = self.replace(None) else { return Ok(()) };
        while pieces.try_next().await?.is_some() {}
        Ok(())
    }
}

/// Reads from the store as the decoder asks.
pub(crate) struct Streamed {
    pub store: Arc<dyn Store>,
    pub info: ObjectInfo,
    pub runtime: Handle,
    /// Filled in when a read of the whole object ends.
    pub checksum: Option<Arc<OnceLock<Crc32c>>>,
    pub rest: Rest,
}

impl Streamed {
    fn pieces(&self, range: Option<Range<u64>>) -> decode::Pieces {
        let _context = self.runtime.enter();
        let checksum = self.checksum.clone().filter(|_| range.is_none());
        decode::Pieces::new(StreamReader {
            rest: range.is_none().then(|| self.rest.clone()),
            stream: Some(self.store.read(&self.info, range)),
            runtime: self.runtime.clone(),
            checksum: checksum.map(|total| (Crc32c::default(), total)),
        })
    }
}

impl Input for Streamed {
    fn size(&self) -> Option<u64> {
        Some(self.info.size)
    }

    fn open(&self, range: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.pieces(range)))
    }

    fn open_pieces(&self) -> Option<decode::Pieces> {
        Some(self.pieces(None))
    }
}

struct StreamReader {
    stream: Option<Pieces>,
    rest: Option<Rest>,
    runtime: Handle,
    checksum: Option<(Crc32c, Arc<OnceLock<Crc32c>>)>,
}

impl Drop for StreamReader {
    fn drop(&mut self) {
        if let Some(rest) = &self.rest {
            rest.replace(self.stream.take());
        }
    }
}

impl Iterator for StreamReader {
    type Item = io::Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        let piece = self.runtime.block_on(self.stream.as_mut()?.next());
        match (&mut self.checksum, &piece) {
            (Some((sum, _)), Some(Ok(piece))) => sum.update(piece),
            (Some((sum, total)), None) => drop(total.set(*sum)),
            _ => {}
        }
        if piece.is_none() {
            self.stream = None;
        }
        piece.map(|piece| Ok(piece?))
    }
}

pub(crate) struct Stdin;

impl Input for Stdin {
    fn size(&self) -> Option<u64> {
        None
    }

    fn open(&self, _: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(io::stdin()))
    }
}
