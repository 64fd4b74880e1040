//! The serial stage: a thread that cuts each object into blocks of whole records.

use std::{
    borrow::Cow,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
};

use bucketline_core::{Error, ErrorKind, Position, Result};
use bucketline_decode::{Format, Input, Splitter};
use bucketline_store::checksum;
use tokio::{runtime::Handle, sync::mpsc};

use crate::{
    Event, Object, Settings,
    fetch::{self, Fetching},
    restore::Block,
};

/// Small objects are handed over together, up to this many bytes or pieces, as waking the next
/// stage for each would cost more than decoding it.
const BUNDLE_BYTES: usize = 256 << 10;
const BUNDLE_PIECES: usize = 64;

pub(crate) enum Piece {
    Block {
        object: Arc<Object>,
        start: Position,
        block: Arc<Block>,
    },
    /// The end of an object.
    End(Result<Event>),
}

/// The blocks of all `objects`, in order. Nothing follows an error.
pub(crate) fn pieces(objects: Vec<Arc<Object>>, settings: &Settings) -> mpsc::Receiver<Vec<Piece>> {
    let mut fetches = fetch::ahead(objects, settings);
    let (sender, receiver) = mpsc::channel(2);
    let outbox = Outbox { sender, bundle: Vec::new(), bytes: 0, may_hold: false };
    let mut stage = Stage { outbox, settings: settings.clone(), runtime: Handle::current() };
    // Not a tokio thread: a read of standard input would hold up the runtime's shutdown.
    thread::spawn(move || {
        while let Some((object, fetching)) = fetches.blocking_recv() {
            let is_small = object.store.is_some() && object.info.size < BUNDLE_BYTES as u64;
            stage.outbox.may_hold = is_small && fetching.0.is_finished();
            if !stage.outbox.settle() {
                return;
            }
            // Falling silent would look like the end of the input.
            let end = catch_unwind(AssertUnwindSafe(|| stage.split(&object, fetching)))
                .unwrap_or_else(|_| {
                    Err(Error::data(format!("{}: decoding crashed", object.uri())))
                });
            let end = match end {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(Event::Missing(object)),
                other => other,
            };
            let failed = end.is_err();
            stage.outbox.may_hold &= !failed && !fetches.is_empty();
            if !stage.outbox.push(Piece::End(end), 0) || failed {
                return;
            }
        }
    });
    receiver
}

/// Its methods say whether anyone still listens.
struct Outbox {
    sender: mpsc::Sender<Vec<Piece>>,
    bundle: Vec<Piece>,
    bytes: usize,
    /// Whether more pieces follow without a wait.
    may_hold: bool,
}

impl Outbox {
    fn push(&mut self, piece: Piece, bytes: usize) -> bool {
        self.bundle.push(piece);
        self.bytes += bytes;
        self.settle()
    }

    /// Sends the bundle, unless it is about to grow.
    fn settle(&mut self) -> bool {
        let has_room = self.bytes < BUNDLE_BYTES && self.bundle.len() < BUNDLE_PIECES;
        if self.bundle.is_empty() || (self.may_hold && has_room) {
            return true;
        }
        self.bytes = 0;
        self.sender.blocking_send(mem::take(&mut self.bundle)).is_ok()
    }
}

struct Stage {
    outbox: Outbox,
    settings: Settings,
    runtime: Handle,
}

impl Stage {
    fn split(&mut self, object: &Arc<Object>, mut fetching: Fetching) -> Result<Event> {
        let fetched = self.runtime.block_on(&mut fetching.0).map_err(|_| stopped(object))??;
        match self.send_blocks(object, fetched.input.clone()) {
            Err(cause) if self.settings.decode.rejects && cause.kind() == ErrorKind::Data => {
                self.runtime.block_on(fetched.rest.check())?;
                return Ok(Event::Broken(object.clone(), cause));
            }
            sent => sent?,
        }
        let crc32c = match (fetched.checksum.get(), &object.store) {
            (None, Some(store)) if self.settings.checksums => {
                Some(self.runtime.block_on(checksum(&**store, &object.info))?)
            }
            (known, _) => known.copied(),
        };
        Ok(Event::Finished { object: object.clone(), crc32c })
    }

    fn send_blocks(&mut self, object: &Arc<Object>, input: Arc<dyn Input>) -> Result<()> {
        let (mut columns, mut start) = (object.folder_columns.clone(), object.from.position);
        if self.settings.source_columns {
            columns.extend(object.source_columns());
        }
        let mut options = Cow::Borrowed(&self.settings.decode);
        if let Some(types) = object.csv_types.clone() {
            let own = options.to_mut();
            (own.csv, own.encoding) = (own.csv.for_own_output(types), None);
            own.format.get_or_insert(Format::Csv);
        }
        for block in Splitter::open(&object.uri(), input, &options, columns, start)? {
            let block = Arc::new(Block { stored: block?, object: object.clone() });
            let (start, size) = (mem::replace(&mut start, block.end()), block.size());
            if !self.outbox.push(Piece::Block { object: object.clone(), start, block }, size) {
                return Err(stopped(object));
            }
        }
        Ok(())
    }
}

fn stopped(object: &Object) -> Error {
    Error::unavailable(format!("{}: reading was stopped", object.uri()))
}
