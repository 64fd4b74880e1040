//! Decodes a window of blocks on all cores, and hands out their records in order.

use std::{collections::VecDeque, sync::Arc};

use bucketline_core::{Crc32c, Error, Position, Result};
use bucketline_decode::{Block, Decoded, Options};
use bucketline_schema::{Chunk, Shape};
use tokio::sync::mpsc;

use crate::{
    Cursor, Download, Object, Types,
    pool::{self, Task},
    split::{Piece, pieces},
    types::observe,
};

/// Small blocks count as this large, which bounds the length of the window.
const LEAST_WEIGHT: usize = 16 << 10;

/// How objects are fetched and decoded.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Formats, parser options and limits.
    pub decode: Options,
    /// Gives JSON records as checked text rather than as columns, unless types were asked for.
    pub pass_json: bool,
    /// The bytes of each resource from which its first types are inferred: 4 MiB by default.
    pub sample: usize,
    /// Copies large objects to disk first, rather than streaming them.
    pub download: Option<Download>,
    /// Works out the checksum of objects whose store lists none.
    pub checksums: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let decode = Options::default();
        Self { decode, pass_json: false, sample: 4 << 20, download: None, checksums: false }
    }
}

/// What reading brings next.
#[derive(Debug)]
pub enum Event {
    /// Records, never none. When a value does not fit the columns so far, they widen: the chunk
    /// then has another schema than the earlier ones of its resource.
    Records {
        /// Where they come from.
        object: Arc<Object>,
        /// The records.
        chunk: Chunk,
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
    /// The generation was deleted or replaced before its end was read.
    Missing(Arc<Object>),
}

/// The records of a list of objects.
pub struct Records {
    settings: Settings,
    types: Types,
    pieces: Option<mpsc::Receiver<Piece>>,
    window: VecDeque<Slot>,
    weight: usize,
    /// How many of the records that the current object is to skip have been passed.
    passed: u64,
}

enum Slot {
    Block(Work),
    End(Result<Event>),
}

struct Work {
    object: Arc<Object>,
    start: Position,
    block: Arc<Block>,
    /// The records of the block that were handed out or skipped.
    taken: usize,
    stage: Stage,
}

enum Stage {
    Waiting,
    Observing(Task<Result<Shape>>),
    Decoding(Task<Result<Decoded>>),
    Decoded(Chunk),
}

impl Slot {
    fn weight(&self) -> usize {
        match self {
            Self::Block(work) => work.block.size().max(LEAST_WEIGHT),
            Self::End(_) => LEAST_WEIGHT,
        }
    }
}

impl Records {
    /// Starts to read `objects` in order. It must be called inside a tokio runtime.
    pub fn new(objects: Vec<Arc<Object>>, types: Types, settings: Settings) -> Self {
        let pieces = (!objects.is_empty()).then(|| pieces(objects, &settings));
        Self { settings, types, pieces, window: VecDeque::new(), weight: 0, passed: 0 }
    }

    /// The types so far.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// Stops reading, and keeps the types.
    pub fn into_types(self) -> Types {
        self.types
    }

    /// The next event, with at most `max_rows` records. Cancelling the call loses nothing.
    pub async fn next(&mut self, max_rows: usize) -> Result<Option<Event>> {
        loop {
            self.fill();
            let work = match self.window.front_mut() {
                None if self.pieces.is_none() => return Ok(None),
                None => {
                    self.receive().await;
                    continue;
                }
                Some(Slot::Block(work)) => work,
                Some(Slot::End(_)) => {
                    self.passed = 0;
                    let Some(Slot::End(end)) = self.pop() else { unreachable!("it is in front") };
                    return end.map(Some);
                }
            };
            match &mut work.stage {
                Stage::Waiting => self.sample().await,
                Stage::Observing(task) => {
                    let (shape, resource) = (task.await, work.object.resource.clone());
                    work.stage = Stage::Waiting;
                    self.widen(&resource, shape?)?;
                }
                Stage::Decoding(task) => {
                    let has_room = self.weight < capacity();
                    let arrival = async { self.pieces.as_mut()?.recv().await };
                    tokio::select! {
                        biased;
                        decoded = task => self.decoded(decoded)?,
                        Some(piece) = arrival, if has_room => self.push(piece),
                    }
                }
                Stage::Decoded(_) => {
                    if let Some(event) = self.take(max_rows.max(1)) {
                        return Ok(Some(event));
                    }
                }
            }
        }
    }

    fn push(&mut self, piece: Piece) {
        let slot = match piece {
            Piece::Block { object, start, block } => {
                Slot::Block(Work { object, start, block, taken: 0, stage: Stage::Waiting })
            }
            Piece::End(end) => Slot::End(end),
        };
        self.weight += slot.weight();
        self.window.push_back(slot);
    }

    fn pop(&mut self) -> Option<Slot> {
        self.window.pop_front().inspect(|slot| self.weight -= slot.weight())
    }

    fn front(&mut self) -> &mut Work {
        let Some(Slot::Block(work)) = self.window.front_mut() else {
            unreachable!("it is a block")
        };
        work
    }

    async fn receive(&mut self) {
        let Some(pieces) = &mut self.pieces else { return };
        match pieces.recv().await {
            Some(piece) => self.push(piece),
            None => self.pieces = None,
        }
    }

    /// Takes in the blocks that are ready, and starts on those whose columns are known.
    fn fill(&mut self) {
        while self.weight < capacity()
            && let Some(piece) = self.pieces.as_mut().and_then(|pieces| pieces.try_recv().ok())
        {
            self.push(piece);
        }
        let mut ahead = 0;
        for slot in &mut self.window {
            if ahead >= capacity() {
                break;
            }
            ahead += slot.weight();
            let Slot::Block(work @ Work { stage: Stage::Waiting, .. }) = slot else { continue };
            let block = work.block.clone();
            if !self.types.is_typed(&block, &self.settings) {
                let task = Task::spawn(move || block.pass_through().map(Decoded::Chunk));
                work.stage = Stage::Decoding(task);
            } else if let Some(columns) = self.types.columns(&work.object.resource).cloned() {
                work.stage = Stage::Decoding(Task::spawn(move || block.decode(&columns)));
            }
        }
    }

    /// One step towards the first columns of the resource in front.
    async fn sample(&mut self) {
        let first = self.front().object.clone();
        let is_other =
            |slot: &Slot| matches!(slot, Slot::Block(w) if w.object.resource != first.resource);
        let complete = self.pieces.is_none()
            || first.store.is_none() // A pipe may be slow: use what has come.
            || self.weight >= self.settings.sample
            || self.window.back().is_some_and(is_other);
        if !complete {
            return self.receive().await;
        }
        let blocks =
            self.window.iter().filter(|slot| !is_other(slot)).filter_map(|slot| match slot {
                Slot::Block(work) if self.types.is_typed(&work.block, &self.settings) => {
                    Some((work.object.clone(), work.block.clone()))
                }
                _ => None,
            });
        self.front_stage(Stage::Observing(observe(blocks.collect())));
    }

    fn front_stage(&mut self, stage: Stage) {
        self.front().stage = stage;
    }

    fn decoded(&mut self, decoded: Result<Decoded>) -> Result<()> {
        let work = self.front();
        work.stage = Stage::Waiting;
        work.stage = match decoded? {
            Decoded::Chunk(chunk) => Stage::Decoded(chunk),
            Decoded::Misfit => {
                Stage::Observing(observe(vec![(work.object.clone(), work.block.clone())]))
            }
        };
        Ok(())
    }

    /// Takes in what the block in front holds, and decodes its resource's blocks afresh.
    fn widen(&mut self, resource: &Arc<str>, shape: Shape) -> Result<()> {
        let before = self.types.columns(resource).cloned();
        self.types.widen(resource, shape)?;
        if before.as_ref() == self.types.columns(resource) {
            let uri = self.front().object.uri();
            return Err(Error::data(format!("{uri}: no column types fit its records")));
        }
        for slot in &mut self.window {
            if let Slot::Block(work) = slot
                && work.object.resource == *resource
            {
                work.stage = Stage::Waiting;
            }
        }
        Ok(())
    }

    /// Hands out records of the decoded block in front, if any are left after the resume point.
    fn take(&mut self, max_rows: usize) -> Option<Event> {
        let passed = self.passed;
        let work = self.front();
        let Stage::Decoded(chunk) = &work.stage else { unreachable!("it is decoded") };
        let rows = chunk.rows();
        let skip = (rows - work.taken).min((work.object.from.skip - passed) as usize);
        let offset = work.taken + skip;
        let count = (rows - offset).min(max_rows);
        let chunk = if count == rows { chunk.clone() } else { chunk.slice(offset, count) };
        work.taken = offset + count;
        let object = work.object.clone();
        let mut next = Cursor { position: work.start, skip: work.taken as u64 };
        if work.taken == rows {
            next = Cursor { position: work.block.end(), skip: 0 };
            self.pop();
        }
        self.passed += skip as u64;
        (count > 0).then_some(Event::Records { object, chunk, next })
    }
}

/// The bytes of input that are decoded ahead.
fn capacity() -> usize {
    pool::width() << 20
}
