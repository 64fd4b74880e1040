//! The objects found since the last commit, and how far reading has come in them. No I/O.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use bucketline_core::Crc32c;
use bucketline_executor::Task;
use bucketline_reader::{Cursor, Object};

use super::{discover::Mark, memory::Entry};

#[derive(Debug)]
pub(super) enum Ending {
    Finished {
        crc32c: Option<Crc32c>,
        owed: Option<Box<Task>>,
        consumed: bool,
        /// Where the bad records begin that end it.
        torn: Option<Cursor>,
    },
    /// The rest, from this place on, was rejected.
    Broken(Cursor, Option<Crc32c>),
    /// The generation vanished, with its records before this place delivered.
    Missing(Cursor),
}

/// How far reading has come in an object.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub at: Cursor,
    /// The boundary since which all records were rejected.
    pub torn: Option<Cursor>,
}

#[derive(Default)]
pub(super) struct Backlog {
    objects: Vec<Arc<Object>>,
    /// How the first objects ended.
    endings: Vec<Ending>,
    /// The place in the object after those, if any of its records were taken.
    reached: Option<Reached>,
    /// The committed places in half-read objects, by URI.
    half_read: HashMap<String, Reached>,
    heirs: HashMap<String, Entry>,
    /// Each holds once that many objects have ended.
    marks: VecDeque<(usize, Mark)>,
    news: bool,
}

/// What a commit makes durable.
#[derive(Default)]
pub(super) struct Advance {
    /// In the order in which they apply.
    pub entries: Vec<(String, Entry)>,
    pub ended: Vec<(Arc<Object>, Ending)>,
    pub half_read: Option<Arc<Object>>,
    pub marks: Vec<Mark>,
}

impl Backlog {
    pub fn add(
        &mut self,
        objects: &[Arc<Object>],
        heirs: Vec<(String, Entry)>,
        mark: Option<Mark>,
    ) {
        self.news |= !heirs.is_empty() || mark.is_some();
        self.objects.extend_from_slice(objects);
        self.heirs.extend(heirs);
        self.marks.extend(mark.map(|mark| (self.objects.len(), mark)));
    }

    /// Takes note of the place that an earlier process committed in the object at `uri`.
    pub fn recall(&mut self, uri: String, entry: &Entry) {
        self.half_read.extend(entry.at.map(|at| (uri, Reached { at, torn: entry.torn })));
    }

    /// Moves past some records, which are all rejects unless it `has_rows`.
    pub fn move_to(&mut self, next: Cursor, has_rows: bool) {
        let Reached { at, torn } = self.reached();
        // A count of records may not hold once the object is whole, but a place in its bytes does.
        let torn = torn.or((at.skip == 0).then_some(at)).filter(|_| !has_rows);
        self.reached = Some(Reached { at: next, torn });
    }

    /// Where reading stands in the current object.
    pub fn reached(&self) -> Reached {
        self.reached.unwrap_or_else(|| {
            let object = &self.objects[self.endings.len()];
            let committed = self.half_read.get(&object.uri()).filter(|it| it.at == object.from);
            committed.copied().unwrap_or(Reached { at: object.from, torn: None })
        })
    }

    pub fn end(&mut self, ending: Ending) {
        self.news = true;
        self.endings.push(ending);
        self.reached = None;
    }

    pub fn ended(&self) -> usize {
        self.endings.len()
    }

    pub fn note_news(&mut self) {
        self.news = true;
    }

    /// Whether anything worth a commit has happened since this was last asked.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.news)
    }

    /// The entries of the objects that have ended, in the order in which they apply.
    pub fn entries(&self) -> impl Iterator<Item = (String, Entry)> {
        let ended = self.objects.iter().zip(&self.endings).filter_map(|(object, ending)| {
            let entry = match *ending {
                Ending::Finished { crc32c, consumed, torn, .. } => {
                    Entry { crc32c, consumed, torn, ..Entry::new(&object.info, None) }
                }
                Ending::Broken(at, crc32c) => {
                    Entry { crc32c, rejected: true, ..Entry::new(&object.info, Some(at)) }
                }
                // Nothing of it was taken, so what is known of its name still holds.
                Ending::Missing(at) if at == object.from => return None,
                Ending::Missing(at) => Entry::new(&object.info, Some(at)),
            };
            Some((object.uri(), entry))
        });
        self.heirs.clone().into_iter().chain(ended)
    }

    /// Forgets all progress since the last commit, and gives the objects to read again.
    pub fn rewind(&mut self) -> Vec<Arc<Object>> {
        self.endings.clear();
        self.reached = None;
        // What a copy inherited from a generation that was read since then holds no longer.
        self.heirs.clear();
        let mut starts = HashMap::new();
        for object in &mut self.objects {
            let Some(crc32c) = object.info.crc32c else { continue };
            let content = (object.uri(), object.info.size, crc32c.0);
            match starts.get(&content).filter(|_| object.from != Cursor::default()) {
                Some(from) => Arc::make_mut(object).from = *from,
                None => _ = starts.insert(content, object.from),
            }
        }
        self.objects.clone()
    }

    /// Makes the present the place to which [`Self::rewind`] goes back.
    pub fn advance(&mut self) -> Advance {
        let mut entries: Vec<_> = self.entries().collect();
        self.heirs.clear();
        self.news = false;
        let count = self.endings.len();
        let ended: Vec<_> = self.objects.drain(..count).zip(self.endings.drain(..)).collect();
        ended.iter().for_each(|(object, _)| _ = self.half_read.remove(&object.uri()));
        let half_read = self.reached.take().map(|reached @ Reached { at, torn }| {
            let object = &mut self.objects[0];
            Arc::make_mut(object).from = at;
            entries.push((object.uri(), Entry { torn, ..Entry::new(&object.info, Some(at)) }));
            self.half_read.insert(object.uri(), reached);
            object.clone()
        });
        let due = self.marks.partition_point(|(after, _)| *after <= count);
        let marks = self.marks.drain(..due).map(|(_, mark)| mark).collect();
        self.marks.iter_mut().for_each(|(after, _)| *after -= count);
        Advance { entries, ended, half_read, marks }
    }
}
