//! Decides when to list and when to ask a feed, and turns either into batches of new objects.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use bucketline_core::Result;
use bucketline_reader::{Feed, Finder, Found, Hint, Object, Order, Scan, Seen, Skip};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::memory::{Entry, Memory};

/// The most objects in a batch, and so about the most in a commit.
pub(super) const BATCH: usize = 50_000;

/// A change feed, which saves listing the source at each poll.
#[derive(Clone, Debug)]
pub struct Following {
    /// The feed.
    pub feed: Arc<dyn Feed>,
    /// How often a full listing backs it up.
    pub relist: Duration,
}

/// How far a feed has been followed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FeedState {
    /// When the last full listing began.
    pub listed: Option<Timestamp>,
    /// When the last poll began.
    pub polled: Option<Timestamp>,
    /// Objects that were not ready, and of which the feed will not speak again.
    pub waiting: BTreeSet<Hint>,
}

/// What holds once a batch, and all before it, is committed.
#[derive(Debug)]
pub(super) struct Mark {
    pub state: FeedState,
    pub receipts: Vec<String>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub objects: Vec<Arc<Object>>,
    pub skipped: BTreeMap<Skip, u64>,
    pub heirs: Vec<(String, Entry)>,
    pub mark: Option<Mark>,
    /// It is the first of a full listing.
    pub begins_listing: bool,
    /// More can be had without waiting.
    pub more: bool,
    /// The sources under which a full listing showed no name at all.
    pub empty: Vec<Finder>,
}

pub(super) struct Discovery {
    finders: Vec<Finder>,
    order: Order,
    following: Option<Following>,
    pub state: FeedState,
    urgent: BTreeSet<Hint>,
    /// Whether the feed has been asked since the start.
    asked: bool,
    pass: Option<Pass>,
    /// Whether the last pass, if any, left something to discover at once.
    more: bool,
}

/// One round over all sources.
struct Pass {
    memory: Arc<Memory>,
    /// The names to look up, or `None` to list.
    hints: Option<BTreeSet<Hint>>,
    finders: VecDeque<Finder>,
    scan: Option<(Scan, u64)>,
    receipts: Vec<String>,
    /// The feed's state is worth saving after it.
    marks: bool,
    more: bool,
}

impl Discovery {
    pub fn new(finders: Vec<Finder>, order: Order, following: Option<Following>) -> Self {
        let (state, urgent) = Default::default();
        Self { finders, order, following, state, urgent, asked: false, pass: None, more: true }
    }

    /// The next batch. A new pass looks up the `urgent` names, if there are any, and judges
    /// objects by `memory`, if it `remembers` at all.
    pub async fn next(
        &mut self,
        urgent: BTreeSet<Hint>,
        memory: Memory,
        remembers: bool,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        self.urgent.extend(urgent);
        let mut pass = match self.pass.take() {
            Some(pass) => pass,
            None => {
                let pass = self.begin(memory).await?;
                batch.begins_listing = pass.hints.is_none();
                pass
            }
        };
        let is_cut = self.fill(&mut pass, &mut batch, remembers).await?;
        batch.heirs = pass.memory.take_heirs();
        if self.order == Order::Created {
            batch.objects.sort_by_key(|object| object.info.created);
        }
        self.more = pass.more;
        batch.more = is_cut || pass.more || !self.urgent.is_empty();
        if is_cut {
            self.pass = Some(pass);
        } else if pass.marks {
            batch.mark = Some(Mark { state: self.state.clone(), receipts: pass.receipts });
        }
        Ok(batch)
    }

    async fn begin(&mut self, memory: Memory) -> Result<Pass> {
        let mut pass = Pass {
            memory: Arc::new(memory),
            hints: None,
            finders: self.finders.iter().cloned().collect(),
            scan: None,
            receipts: Vec::new(),
            marks: false,
            more: false,
        };
        if !self.urgent.is_empty() {
            pass.hints = Some(std::mem::take(&mut self.urgent));
            pass.more = self.more;
            return Ok(pass);
        }
        let Some(Following { feed, relist }) = &self.following else { return Ok(pass) };
        let now = Timestamp::now();
        let is_due =
            |listed| Duration::try_from(now.duration_since(listed)).is_ok_and(|age| age >= *relist);
        let mut waiting = std::mem::take(&mut self.state.waiting);
        match self.state {
            FeedState { listed: Some(listed), polled: Some(polled), .. }
                if !self.asked || !is_due(listed) =>
            {
                let news = feed.poll(polled).await?;
                pass.marks = !self.asked || !news.hints.is_empty() || !news.receipts.is_empty();
                pass.more = news.more || is_due(listed);
                pass.receipts = news.receipts;
                waiting.extend(news.hints);
                pass.hints = Some(waiting);
                self.state.polled = Some(news.until);
                self.asked = true;
            }
            _ => {
                self.state.listed = Some(now);
                self.state.polled.get_or_insert(now);
                // A first run also asks the feed, so that a wrong setting shows at once.
                (pass.marks, pass.more) = (true, !self.asked);
            }
        }
        Ok(pass)
    }

    /// Adds to `batch` until the pass ends, or says that the batch is full before that.
    async fn fill(&mut self, pass: &mut Pass, batch: &mut Batch, remembers: bool) -> Result<bool> {
        while let Some(finder) = pass.finders.front() {
            let bucket = finder.place().store.bucket();
            let (scan, names) = match &mut pass.scan {
                Some(scan) => scan,
                None => {
                    let seen = remembers.then(|| pass.memory.clone() as Arc<dyn Seen>);
                    let scan = match &pass.hints {
                        None => finder.scan(seen).await?,
                        Some(hints) => finder.look_up(hints, seen),
                    };
                    pass.scan.insert((scan, 0))
                }
            };
            while let Some(found) = scan.next().await? {
                *names += 1;
                match found {
                    Found::Object(object) => batch.objects.push(object.into()),
                    Found::Skipped(info, skip) => {
                        *batch.skipped.entry(skip).or_default() += 1;
                        if self.following.is_some()
                            && matches!(skip, Skip::TooNew | Skip::Uncommitted)
                        {
                            self.state.waiting.insert(Hint::new(bucket, &info.name));
                        }
                    }
                }
                if batch.objects.len() >= BATCH && self.order == Order::Name {
                    return Ok(true);
                }
            }
            if *names == 0 && pass.hints.is_none() {
                batch.empty.push(finder.clone());
            }
            pass.scan = None;
            pass.finders.pop_front();
        }
        Ok(false)
    }
}
