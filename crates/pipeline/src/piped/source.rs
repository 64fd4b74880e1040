//! The segments of a spool, one after another, as a [`Source`].

use std::sync::Arc;

use arrow_schema::SchemaRef;
use bucketline_checkpoint::Ledger;
use bucketline_core::{Error, ErrorKind, Result};
use bucketline_decode::{Options, unpack};
use bucketline_reader::{Event, Object, Records, Types};
use bucketline_spool::{Producer, Segment};
use tokio::task::spawn_blocking;

use super::{Piped, Progress, view::View};
use crate::{ObjectsPosition, Source, Step, objects::relearn};

/// A producer may bring new types for ever. After this many redos, a write takes no more of it.
const MOST_OPEN_REDOS: usize = 2;

/// Keeps [`Piped`] from being run in any way that would not drain it.
pub(super) struct Feed<'a>(pub &'a mut Piped);

impl Source for Feed<'_> {
    type Position = ObjectsPosition;

    async fn resume(&mut self, position: Option<ObjectsPosition>, _: &Ledger) -> Result<()> {
        let piped = &mut *self.0;
        piped.position = position.unwrap_or_default();
        if let Some(types) = piped.position.types(&piped.reading) {
            piped.read(Vec::new(), types);
        }
        if piped.is_continuous {
            piped.take_over();
            piped.release().await?;
        }
        Ok(())
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        let piped = &mut *self.0;
        if piped.is_continuous && piped.needs_room() {
            return Ok(Step::Commit);
        }
        loop {
            let event = match piped.records.next(max_rows).await {
                Err(full) if full.kind() == ErrorKind::Busy => return piped.on_full(),
                event => event?,
            };
            match event {
                Some(Event::Records { object, chunk, rejects, rescued, next }) => {
                    piped.progress.move_to(next);
                    return Ok(piped.tally.sift(&object, chunk, rejects, rescued, next));
                }
                Some(Event::Missing(_)) if piped.until.take().is_some() => return Ok(Step::Commit),
                Some(Event::Missing(_)) => return piped.on_cut(),
                Some(Event::Broken(_, cause)) => return piped.on_broken(cause),
                Some(Event::Finished { .. }) => piped.finish(),
                // Each segment gets a write of its own, so that a redo stays within one.
                None if piped.progress.is_done => return Ok(piped.after_segment()),
                None if piped.segments.is_empty() => match piped.producer.take() {
                    Some(producer) => piped.start(producer)?,
                    None => return Ok(Step::End),
                },
                None => piped.read(piped.view(), piped.records.types().clone()),
            }
        }
    }

    fn position(&mut self) -> ObjectsPosition {
        let piped = &mut *self.0;
        if let Some(segment) = piped.segments.front().filter(|_| piped.is_continuous) {
            piped.position.segments.insert(segment.name().into(), piped.progress.clone());
        }
        if piped.progress.is_done {
            piped.finished.extend(piped.segments.pop_front());
            piped.progress = piped.saved_progress();
        }
        piped.position.publish(&mut piped.records, &piped.reading);
        if let Some((outbox, earlier)) = &mut piped.outbox {
            *earlier = outbox.written();
        }
        (piped.committed, piped.redos) = (piped.tally.counts(), 0);
        piped.position.clone()
    }

    async fn acknowledge(&mut self) -> Result<()> {
        self.0.release().await
    }

    async fn rewind(&mut self, cause: Error) -> Result<Vec<(Arc<str>, SchemaRef)>> {
        let piped = &mut *self.0;
        let size = piped.segments.front().ok_or(cause)?.size();
        piped.progress = piped.saved_progress();
        piped.tally.rewind(&piped.committed);
        let until = piped.until;
        piped.until = until.or(piped.is_continuous.then_some(size));
        let objects = piped.view();
        let learned = relearn(&mut piped.records, objects, &piped.reading).await;
        let (types, schemas) = learned
            .map_err(|it| if it.kind() == ErrorKind::Busy { piped.too_small() } else { it })?;
        piped.redos += 1;
        if piped.redos <= MOST_OPEN_REDOS {
            piped.until = until;
        }
        piped.read(piped.view(), types);
        Ok(schemas)
    }
}

impl Piped {
    /// Sorts what earlier processes left by what they committed.
    fn take_over(&mut self) {
        let saved = &mut self.position.segments;
        let left = self.spool.left();
        saved.retain(|name, progress| {
            let is_away = !left.iter().any(|segment| segment.name() == name);
            if is_away && !progress.is_done && !progress.is_away {
                tracing::warn!(
                    "{name}, which an earlier process did not finish, is not in {}: only a start \
                     with the --spool that holds it delivers the rest",
                    self.spool.folder().display()
                );
            }
            progress.is_away = is_away;
            !(is_away && progress.is_done)
        });
        let is_done = |segment: &Segment| saved.get(segment.name()).is_some_and(|it| it.is_done);
        let (finished, segments): (Vec<_>, Vec<_>) = left.iter().cloned().partition(is_done);
        (self.finished, self.segments) = (finished, segments.into());
        self.progress = self.saved_progress();
        if !self.segments.is_empty() {
            let folder = self.spool.folder().display();
            tracing::info!("delivering what an earlier process left in {folder}");
        }
    }

    fn start(&mut self, producer: Producer) -> Result<()> {
        let options = Options { encoding: self.encoding, ..self.reading.records.decode.clone() };
        let uri = self.object.uri();
        let segment = self.spool.record(producer, move |pipe| unpack(&uri, pipe, &options))?;
        self.segments.push_back(segment);
        Ok(())
    }

    /// The committed progress of the first segment.
    fn saved_progress(&self) -> Progress {
        let saved = self.segments.front().and_then(|it| self.position.segments.get(it.name()));
        saved.cloned().unwrap_or_default()
    }

    /// The rest of the first segment.
    fn view(&self) -> Vec<Arc<Object>> {
        let (segment, progress) = (self.segments[0].clone(), self.progress.clone());
        let (from, view) = (progress.cursor, View { segment, progress, until: self.until });
        vec![Object { from, pipe: Some(Arc::new(view)), ..self.object.clone() }.into()]
    }

    pub(super) fn read(&mut self, objects: Vec<Arc<Object>>, types: Types) {
        self.records = Records::new(objects, types, self.reading.records.clone());
    }

    /// Whether the write in hand has taken its share of the spool. The producer fills the rest
    /// while that is committed.
    fn needs_room(&self) -> bool {
        let limit = self.spool.limit();
        let encoded =
            self.outbox.as_ref().map_or(0, |(outbox, earlier)| outbox.written() - earlier);
        let saved = self.segments.front().and_then(|it| self.position.segments.get(it.name()));
        let read = self.progress.offset().saturating_sub(saved.map_or(0, Progress::offset));
        read > 0 && (read >= limit / 2 || encoded >= limit / 2)
    }

    /// Frees all that the last position has no need of.
    async fn release(&mut self) -> Result<()> {
        let (finished, first) = (self.finished.clone(), self.segments.front().cloned());
        let unneeded = self.saved_progress().unneeded();
        let work = move || {
            finished.iter().try_for_each(Segment::remove)?;
            first.map_or(Ok(()), |it| unneeded.into_iter().try_for_each(|gap| it.release(gap)))
        };
        spawn_blocking(work).await.map_err(std::io::Error::from)??;
        for segment in self.finished.drain(..) {
            self.position.segments.remove(segment.name());
        }
        Ok(())
    }
}
