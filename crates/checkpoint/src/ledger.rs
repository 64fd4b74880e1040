//! The ledger: sorted pages, and a small set of recent entries that is saved with each body.
//!
//! When the recent entries outgrow their limit, those of the fullest key ranges move into their
//! pages. So a save costs about what it adds, and memory holds a page or two, whatever the size.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard},
};

use bucketline_core::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    head::damaged,
    parts::{PartId, Parts},
};

/// Sizes before compression.
const RECENT_BYTES: usize = 256 << 10;
const PAGE_BYTES: usize = 1 << 20;

type Entries = BTreeMap<Box<str>, Box<RawValue>>;

/// What a body holds of the ledger.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Index {
    /// In key order. A page holds the keys from its `first` to the next page's.
    pages: Vec<Page>,
    recent: Entries,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Page {
    first: Box<str>,
    part: PartId,
}

impl Index {
    pub fn parts(&self) -> impl Iterator<Item = PartId> {
        self.pages.iter().map(|page| page.part.clone())
    }

    fn page_number(&self, key: &str) -> usize {
        self.pages.partition_point(|page| &*page.first <= key).saturating_sub(1)
    }

    /// Takes the entries of the fullest pages out of `recent` until the rest is small. The last
    /// page comes first, so that splitting one does not renumber those still to do.
    fn overflow(&mut self) -> Vec<(usize, Entries)> {
        let mut total = weight(&self.recent);
        if total <= RECENT_BYTES {
            return Vec::new();
        }
        let mut by_page = HashMap::<usize, Entries>::new();
        for (key, value) in std::mem::take(&mut self.recent) {
            by_page.entry(self.page_number(&key)).or_default().insert(key, value);
        }
        let mut groups: Vec<_> = by_page.into_iter().collect();
        groups.sort_by_cached_key(|(number, entries)| (weight(entries), *number));
        let mut overflow = Vec::new();
        while total > RECENT_BYTES {
            let group = groups.pop().expect("the groups add up to the total");
            total -= weight(&group.1);
            overflow.push(group);
        }
        self.recent = groups.into_iter().flat_map(|(_, entries)| entries).collect();
        overflow.sort_by_key(|(number, _)| Reverse(*number));
        overflow
    }
}

fn entry_weight(key: &str, value: &RawValue) -> usize {
    key.len() + value.get().len() + 4
}

fn weight(entries: &Entries) -> usize {
    entries.iter().map(|(key, value)| entry_weight(key, value)).sum()
}

/// Cuts `entries` into pages of about equal size.
fn paginate(entries: Entries) -> Vec<Entries> {
    let total = weight(&entries);
    let target = total.div_ceil(total.div_ceil(PAGE_BYTES));
    let mut pages = Vec::<Entries>::new();
    let mut filled = target;
    for (key, value) in entries {
        if filled >= target {
            pages.push(Entries::new());
            filled = 0;
        }
        filled += entry_weight(&key, &value);
        pages.last_mut().expect("a page was just begun").insert(key, value);
    }
    pages
}

/// A durable map from names to small `serde` values. Clones share it.
///
/// Look-ups are quickest in key order, as a listing makes them.
#[derive(Clone, Debug)]
pub struct Ledger {
    parts: Parts,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    saved: Index,
    unsaved: Entries,
    cached: Option<(PartId, Entries)>,
}

enum Lookup<'a> {
    Known(Option<&'a RawValue>),
    InPage(PartId),
}

impl State {
    fn look_up(&self, key: &str) -> Lookup<'_> {
        if let Some(value) = self.unsaved.get(key).or_else(|| self.saved.recent.get(key)) {
            return Lookup::Known(Some(value));
        }
        match (self.saved.pages.get(self.saved.page_number(key)), &self.cached) {
            (None, _) => Lookup::Known(None),
            (Some(page), Some((part, entries))) if *part == page.part => {
                Lookup::Known(entries.get(key).map(|value| &**value))
            }
            (Some(page), _) => Lookup::InPage(page.part.clone()),
        }
    }
}

impl Ledger {
    pub(crate) fn new(parts: Parts, saved: Index) -> Self {
        Self { parts, state: Arc::new(Mutex::new(State { saved, ..State::default() })) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no ledger call panics while it holds the lock")
    }

    /// The value of `key`, saved or not.
    pub async fn get<V: DeserializeOwned>(&self, key: &str) -> Result<Option<V>> {
        loop {
            let part = match self.state().look_up(key) {
                Lookup::Known(value) => {
                    let parsed = value.map(|value| serde_json::from_str(value.get()));
                    return parsed.transpose().map_err(damaged);
                }
                Lookup::InPage(part) => part,
            };
            match self.parts.read(&part).await {
                Ok(entries) => self.state().cached = Some((part, entries)),
                // A save may have replaced the page meanwhile.
                Err(_) if !self.state().saved.parts().any(|saved| saved == part) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// How many keys were saved. This reads every page.
    pub async fn count(&self) -> Result<u64> {
        let Index { pages, recent } = self.state().saved.clone();
        let mut count = recent.len();
        for page in pages {
            let entries: Entries = self.parts.read(&page.part).await?;
            count += entries.keys().filter(|key| !recent.contains_key(*key)).count();
        }
        Ok(count as u64)
    }

    /// Sets `key`. The next save makes that durable, together with its payload.
    ///
    /// # Panics
    /// If `value` cannot be written as JSON.
    pub fn insert(&self, key: &str, value: &impl Serialize) {
        let value = serde_json::value::to_raw_value(value).expect("a ledger value must be JSON");
        self.state().unsaved.insert(key.into(), value);
    }

    /// Writes the pages that the unsaved entries call for. Nothing changes until [`Self::adopt`].
    pub(crate) async fn stage(&self, mut next_id: impl FnMut() -> PartId) -> Result<Staged> {
        let (mut index, entries) = {
            let state = self.state();
            (state.saved.clone(), state.unsaved.clone())
        };
        index.recent.extend(entries.clone());
        for (number, added) in index.overflow() {
            let old = index.pages.get(number);
            let replaced = number..number + usize::from(old.is_some());
            let mut merged = match old {
                Some(page) => self.parts.read(&page.part).await?,
                None => Entries::new(),
            };
            merged.extend(added);
            let mut pages = Vec::new();
            for entries in paginate(merged) {
                let part = next_id();
                self.parts.write(&part, &entries).await?;
                let first = entries.into_keys().next().expect("no page is empty");
                pages.push(Page { first, part });
            }
            index.pages.splice(replaced, pages);
        }
        Ok(Staged { index, entries })
    }

    pub(crate) fn adopt(&self, Staged { index, entries }: Staged) {
        let mut state = self.state();
        state.saved = index;
        state.unsaved.retain(|key, now| entries.get(key).is_none_or(|was| was.get() != now.get()));
    }
}

/// A ledger whose pages are written, and the unsaved entries that it covers.
pub(crate) struct Staged {
    pub index: Index,
    entries: Entries,
}
