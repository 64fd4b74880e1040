//! The serial stage: a thread that cuts each object into blocks of whole records.

use std::{
    borrow::Cow,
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
pub(crate) fn pieces(objects: Vec<Arc<Object>>, settings: &Settings) -> mpsc::Receiver<Piece> {
    let mut fetches = fetch::ahead(objects, settings);
    let (sender, receiver) = mpsc::channel(4);
    let stage = Stage { sender, settings: settings.clone(), runtime: Handle::current() };
    // Not a tokio thread: a read of standard input would hold up the runtime's shutdown.
    thread::spawn(move || {
        while let Some((object, fetching)) = fetches.blocking_recv() {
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
            if stage.sender.blocking_send(Piece::End(end)).is_err() || failed {
                return;
            }
        }
    });
    receiver
}

struct Stage {
    sender: mpsc::Sender<Piece>,
    settings: Settings,
    runtime: Handle,
}

impl Stage {
    fn split(&self, object: &Arc<Object>, mut fetching: Fetching) -> Result<Event> {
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

    fn send_blocks(&self, object: &Arc<Object>, input: Arc<dyn Input>) -> Result<()> {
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
            let start = std::mem::replace(&mut start, block.end());
            let piece = Piece::Block { object: object.clone(), start, block };
            self.sender.blocking_send(piece).map_err(|_| stopped(object))?;
        }
        Ok(())
    }
}

fn stopped(object: &Object) -> Error {
    Error::unavailable(format!("{}: reading was stopped", object.uri()))
}
