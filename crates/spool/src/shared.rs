//! What the recording thread, the readers and the owner of a spool tell each other.

use std::{
    collections::BTreeMap,
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::Ending;

static IN_USE: AtomicU64 = AtomicU64::new(0);

/// The bytes that all open spools of this process hold now.
pub fn disk_use() -> u64 {
    IN_USE.load(Ordering::Relaxed)
}

#[derive(Debug, Default)]
pub(crate) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub limit: u64,
    /// The bytes in all pieces.
    pub used: u64,
    pub wish: Wish,
    pub segments: BTreeMap<String, Contents>,
}

/// What the recording is to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wish {
    #[default]
    Record,
    /// Take what the producer has already sent, and end.
    Drain,
    /// Take nothing more.
    Quit,
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// The end of each file, by its start.
    pub pieces: BTreeMap<u64, u64>,
    /// All bytes that were recorded, released ones too.
    pub size: u64,
    pub ending: Option<Ending>,
}

impl Drop for State {
    fn drop(&mut self) {
        IN_USE.fetch_sub(self.used, Ordering::Relaxed);
    }
}

impl State {
    pub fn room(&self) -> u64 {
        self.limit.saturating_sub(self.used)
    }
}

impl Shared {
    pub fn look(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.look();
        let used = state.used;
        let outcome = change(&mut state);
        IN_USE.fetch_add(state.used.wrapping_sub(used), Ordering::Relaxed);
        drop(state);
        self.changed.notify_all();
        outcome
    }

    /// Blocks until `answer` has one.
    pub fn wait<T>(&self, answer: impl Fn(&State) -> Option<T>) -> T {
        let mut state = self.look();
        loop {
            match answer(&state) {
                Some(answer) => return answer,
                None => state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}
