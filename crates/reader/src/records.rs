//! Decodes a window of blocks on all cores, and hands out their records in order.

mod sample;

use std::{collections::VecDeque, mem, sync::Arc};

use bucketline_core::{
    Error, ErrorKind, Position, Result,
    pool::{Errand, Task},
};
use bucketline_decode::{Decoded, Output};
use bucketline_schema::{Chunk, Shape};
use tokio::sync::mpsc;

use crate::{
    Cursor, Event, Object, Settings, Types,
    fetch::BUNDLE_BYTES,
    portion::{portion, records_in},
    restore::Block,
    split::{Piece, pieces},
};

/// Small blocks count as this large, which bounds the length of the window.
const LEAST_WEIGHT: usize = 16 << 10;

/// The records of a list of objects.
pub struct Records {
    settings: Settings,
    types: Types,
    pieces: Option<mpsc::Receiver<Vec<Piece>>>,
    window: VecDeque<Slot>,
    weight: usize,
    /// The weight that is decoded ahead.
    capacity: usize,
    /// Whether the window may hold a block whose decoding can begin.
    has_waiting: bool,
    /// How many of the records that the current object is to skip have been passed.
    passed: u64,
    /// Why the rest of the current object is passed over.
    broken: Option<Error>,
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
    is_observed: bool,
    stage: Stage,
}

enum Stage {
    Waiting,
    Observing(Task<Shape>),
    Decoding(Task<Decoded>),
    Decoded(Output),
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
        Self {
            capacity: capacity(settings.memory),
            settings,
            types,
            pieces,
            window: VecDeque::new(),
            weight: 0,
            has_waiting: false,
            passed: 0,
            broken: None,
        }
    }

    /// The types so far.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// Stops reading, and keeps the types.
    pub fn into_types(self) -> Types {
        self.types
    }

    /// In a continuous job, fixes the types of all records that were handed out so far.
    pub fn publish_types(&mut self) {
        for resource in self.types.publish() {
            self.decode_afresh(&resource);
        }
    }

    /// The next event, with at most `max_rows` rows. Cancelling the call loses nothing.
    pub async fn next(&mut self, max_rows: usize) -> Result<Option<Event>> {
        loop {
            self.fill();
            let work = match self.window.front_mut() {
                None if self.pieces.is_none() => return Ok(None),
                None => {
                    self.receive().await;
                    continue;
                }
                Some(Slot::End(_)) => return self.end().map(Some),
                Some(Slot::Block(_)) if self.broken.is_some() => {
                    self.pop();
                    continue;
                }
                Some(Slot::Block(work)) => work,
            };
            match &mut work.stage {
                Stage::Waiting => self.sample().await,
                Stage::Observing(task) => {
                    let shape = task.await;
                    self.observed(shape)?;
                }
                Stage::Decoding(task) => {
                    let has_room = self.weight < self.capacity;
                    let arrival = async { self.pieces.as_mut()?.recv().await };
                    tokio::select! {
                        biased;
                        decoded = task => self.decoded(decoded)?,
                        Some(pieces) = arrival, if has_room => self.push(pieces),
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

    fn end(&mut self) -> Result<Event> {
        let Some(Slot::End(end)) = self.pop() else { unreachable!("it is in front") };
        self.passed = 0;
        match (end?, self.broken.take()) {
            (Event::Finished { object, crc32c }, Some(cause)) => {
                Ok(Event::broken(object, crc32c, cause))
            }
            (Event::Broken(object, _), Some(cause)) => Ok(Event::Broken(object, cause)),
            (event, _) => Ok(event),
        }
    }

    fn push(&mut self, pieces: Vec<Piece>) {
        let slots = pieces.into_iter().map(|piece| match piece {
            Piece::Block { object, start, block } => Slot::Block(Work {
                object,
                start,
                block,
                taken: 0,
                is_observed: false,
                stage: Stage::Waiting,
            }),
            Piece::End(end) => Slot::End(end),
        });
        self.window.extend(slots.inspect(|slot| self.weight += slot.weight()));
        self.has_waiting = true;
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
            Some(pieces) => self.push(pieces),
            None => self.pieces = None,
        }
    }

    /// Takes in the blocks that are ready, and starts on those whose columns are known.
    fn fill(&mut self) {
        while self.weight < self.capacity
            && let Some(pieces) = self.pieces.as_mut().and_then(|pieces| pieces.try_recv().ok())
        {
            self.push(pieces);
        }
        if mem::take(&mut self.has_waiting) {
            self.start();
        }
    }

    fn start(&mut self) {
        let (mut ahead, mut errand, mut errand_size) = (0, Errand::default(), 0);
        for slot in &mut self.window {
            // Only a sample makes the window that long.
            if ahead >= 2 * self.capacity {
                self.has_waiting = true;
                break;
            }
            ahead += slot.weight();
            let Slot::Block(work @ Work { stage: Stage::Waiting, .. }) = slot else { continue };
            let block = work.block.clone();
            let task = if !self.types.is_typed(&block, &self.settings) {
                errand.add(move || block.pass_through().map(Decoded::Chunk))
            } else if let Some(columns) = self.types.columns(&work.object.resource).cloned() {
                errand.add(move || block.decode(&columns))
            } else {
                continue;
            };
            work.stage = Stage::Decoding(task);
            errand_size += work.block.size();
            if errand_size >= BUNDLE_BYTES {
                (errand, errand_size) = (Errand::default(), 0);
            }
        }
    }

    fn decoded(&mut self, decoded: Result<Decoded>) -> Result<()> {
        let work = self.front();
        work.stage = Stage::Waiting;
        match decoded {
            Ok(Decoded::Chunk(output)) => work.stage = Stage::Decoded(output),
            Ok(Decoded::Misfit) if work.is_observed => {
                let uri = work.object.uri();
                return Err(Error::data(format!("{uri}: no column types fit its records")));
            }
            Ok(Decoded::Misfit) => {
                let block = work.block.clone();
                self.front().stage = Stage::Observing(self.types.observe(vec![block]));
            }
            Err(error) => return self.fail(error),
        }
        Ok(())
    }

    /// Where rejects are allowed, bad data in the block in front ends only its object.
    fn fail(&mut self, error: Error) -> Result<()> {
        if !(self.settings.decode.rejects && error.kind() == ErrorKind::Data) {
            return Err(error);
        }
        self.broken = Some(error);
        Ok(())
    }

    fn decode_afresh(&mut self, resource: &Arc<str>) {
        self.has_waiting = true;
        for slot in &mut self.window {
            if let Slot::Block(work) = slot
                && work.object.resource == *resource
            {
                work.stage = Stage::Waiting;
            }
        }
    }

    /// Hands out records of the decoded block in front, if any are left after the resume point.
    fn take(&mut self, max_rows: usize) -> Option<Event> {
        let passed = self.passed;
        let work = self.front();
        let Stage::Decoded(output) = &work.stage else { unreachable!("it is decoded") };
        let all = records_in(output);
        let skip = (all - work.taken).min((work.object.from.skip - passed) as usize);
        let part = portion(output, work.taken + skip, max_rows);
        let count = records_in(&part);
        work.taken += skip + count;
        let object = work.object.clone();
        let mut next = Cursor { position: work.start, skip: work.taken as u64 };
        if work.taken == all {
            next = Cursor { position: work.block.end(), skip: 0 };
            self.pop();
        }
        self.passed += skip as u64;
        let Output { chunk, rejects, rescued } = part;
        if matches!(&chunk, Chunk::Batch(batch) if batch.num_rows() > 0) {
            self.types.note_use(&object.resource);
        }
        (count > 0).then_some(Event::Records { object, chunk, rejects, rescued, next })
    }
}

/// The bytes of input that are decoded ahead.
fn capacity(memory: u64) -> usize {
    (memory / 32).clamp(1 << 20, (width() as u64) << 20) as usize
}

/// How many blocks keep all cores busy.
pub(crate) fn width() -> usize {
    rayon::current_num_threads() * 3 / 2 + 1
}
