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
    fetch::{self, BUNDLE_BYTES, BUNDLE_OBJECTS, Fetched, Fetching},
    restore::Block,
};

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
    let fetches = fetch::ahead(objects, settings);
    let (sender, receiver) = mpsc::channel(1);
    let outbox = Outbox { sender, bundle: Vec::new(), bytes: 0, may_hold: false };
    let mut stage = Stage { outbox, settings: settings.clone(), runtime: Handle::current() };
    // Not a tokio thread: a read of standard input would hold up the runtime's shutdown.
    thread::spawn(move || stage.run(fetches));
    receiver
}

/// Its methods give `None` once nobody listens.
struct Outbox {
    sender: mpsc::Sender<Vec<Piece>>,
    bundle: Vec<Piece>,
    bytes: usize,
    /// Whether more pieces follow without a wait.
    may_hold: bool,
}

impl Outbox {
    fn push(&mut self, piece: Piece, bytes: usize) -> Option<()> {
        self.bundle.push(piece);
        self.bytes += bytes;
        // A small object is a block and an end.
        let has_room = self.bytes < BUNDLE_BYTES && self.bundle.len() < 2 * BUNDLE_OBJECTS;
        if self.may_hold && has_room { Some(()) } else { self.send() }
    }

    fn send(&mut self) -> Option<()> {
        self.bytes = 0;
        match mem::take(&mut self.bundle) {
            bundle if bundle.is_empty() => Some(()),
            bundle => self.sender.blocking_send(bundle).ok(),
        }
    }
}

struct Stage {
    outbox: Outbox,
    settings: Settings,
    runtime: Handle,
}

impl Stage {
    /// Gives `None` if it stops early.
    fn run(&mut self, mut fetches: mpsc::Receiver<Fetching>) -> Option<()> {
        while let Some(mut fetching) = fetches.blocking_recv() {
            if !fetching.task.is_finished() {
                self.outbox.send()?;
            }
            let mut all = self.runtime.block_on(&mut fetching.task).unwrap_or_default().into_iter();
            for object in &fetching.objects {
                self.read(object, all.next().unwrap_or_else(|| Err(stopped(object))))?;
            }
            if fetches.is_empty() {
                self.outbox.send()?;
            }
        }
        Some(())
    }

    fn read(&mut self, object: &Arc<Object>, fetched: Result<Fetched>) -> Option<()> {
        self.outbox.may_hold = object.store.is_some() && object.info.size < BUNDLE_BYTES as u64;
        if !self.outbox.may_hold {
            self.outbox.send()?;
        }
        // Falling silent would look like the end of the input.
        let end = catch_unwind(AssertUnwindSafe(|| self.split(object, fetched?)))
            .unwrap_or_else(|_| Err(Error::data(format!("{}: decoding crashed", object.uri()))));
        let end = match end {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Event::Missing(object.clone())),
            other => other,
        };
        let goes_on = end.is_ok();
        self.outbox.may_hold &= goes_on;
        self.outbox.push(Piece::End(end), 0).filter(|()| goes_on)
    }

    fn split(&mut self, object: &Arc<Object>, fetched: Fetched) -> Result<Event> {
        let cause = match self.send_blocks(object, fetched.input.clone()) {
            Err(cause) if self.settings.decode.rejects && cause.kind() == ErrorKind::Data => {
                self.runtime.block_on(fetched.rest.check())?;
                Some(cause)
            }
            sent => sent.map(|()| None)?,
        };
        let crc32c = match (fetched.checksum.get(), &object.store) {
            (None, Some(store)) if self.settings.checksums => {
                Some(self.runtime.block_on(checksum(&**store, &object.info))?)
            }
            (known, _) => known.copied(),
        };
        Ok(match cause {
            Some(cause) => Event::broken(object.clone(), crc32c, cause),
            None => Event::Finished { object: object.clone(), crc32c },
        })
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
            let piece = Piece::Block { object: object.clone(), start, block };
            self.outbox.push(piece, size).ok_or_else(|| stopped(object))?;
        }
        Ok(())
    }
}

fn stopped(object: &Object) -> Error {
    Error::unavailable(format!("{}: reading was stopped", object.uri()))
}
