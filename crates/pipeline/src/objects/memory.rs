//! What a job remembers about each object, and what follows from it for a generation that is found.

use std::{collections::HashMap, str::FromStr, sync::Mutex};

use async_trait::async_trait;
use bucketline_checkpoint::Ledger;
use bucketline_core::{Crc32c, Error, ErrorKind, Generation, ObjectInfo, Result, parse_choice};
use bucketline_reader::{Cursor, Seen, Skip};
use bucketline_store::{Store, checksum, read_checksum};
use serde::{Deserialize, Serialize};

/// What to do with a new generation of an object that was read before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnChange {
    /// Read it, unless its size and checksum are the same. If it only adds to an object whose end
    /// was rejected, read on from there.
    #[default]
    Reread,
    /// Read it, even if they are the same.
    Always,
    /// Skip it.
    Ignore,
    /// Stop the job, unless its size and checksum are the same.
    Fail,
}

impl FromStr for OnChange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("reread", Self::Reread),
            ("always", Self::Always),
            ("ignore", Self::Ignore),
            ("fail", Self::Fail),
        ];
        parse_choice("policy", text, &choices)
    }
}

/// The ledger's entry for an object, under its URI.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(rename = "g")]
    pub generation: Generation,
    #[serde(rename = "s")]
    pub size: u64,
    #[serde(rename = "c", default, skip_serializing_if = "Option::is_none")]
    pub crc32c: Option<Crc32c>,
    /// Where reading goes on. `None` once the object is read to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Cursor>,
    /// We move or delete this generation, so whatever takes its name is a new object.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub consumed: bool,
    /// The rest of this generation, from `at` on, was rejected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
    /// Where a bad end began that `rejected` does not stand for: bad records, or a reopened rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub torn: Option<Cursor>,
}

impl Entry {
    pub fn new(info: &ObjectInfo, at: Option<Cursor>) -> Self {
        let ObjectInfo { generation, size, crc32c, .. } = *info;
        Self { generation, size, crc32c, at, consumed: false, rejected: false, torn: None }
    }

    fn rest(&self, skip: Skip) -> Result<Cursor, Skip> {
        if self.rejected { Err(Skip::Rejected) } else { self.at.ok_or(skip) }
    }

    /// Whether `info` holds the bytes that this entry is about.
    pub async fn has_content_of(&self, store: &dyn Store, info: &ObjectInfo) -> Result<bool> {
        match self.crc32c {
            _ if self.generation == info.generation => Ok(true),
            Some(known) if self.size == info.size => Ok(checksum(store, info).await? == known),
            _ => Ok(false),
        }
    }

    /// Where the bad end of those bytes began, if they had one and `info` is longer.
    fn bad_end_before(&self, info: &ObjectInfo) -> Option<Cursor> {
        self.torn.or(self.at.filter(|_| self.rejected)).filter(|_| self.size < info.size)
    }

    /// Where to go on in `info`, if those bytes had a bad end and it holds them and more, as a
    /// cut-off upload does once it is repeated.
    pub async fn place_in(&self, store: &dyn Store, info: &ObjectInfo) -> Result<Option<Cursor>> {
        let Some((at, known)) = self.bad_end_before(info).zip(self.crc32c) else { return Ok(None) };
        let start = read_checksum(store, info, Some(0..self.size)).await?;
        Ok((start == known).then_some(at))
    }
}

/// The ledger, with the objects that were read since the last commit on top.
pub(crate) struct Memory {
    ledger: Option<Ledger>,
    uncommitted: HashMap<String, Entry>,
    on_change: OnChange,
    /// New generations that took over an entry, so that their content is compared only once.
    heirs: Mutex<Vec<(String, Entry)>>,
}

impl Memory {
    pub fn new(
        ledger: Option<Ledger>,
        uncommitted: HashMap<String, Entry>,
        on_change: OnChange,
    ) -> Self {
        Self { ledger, uncommitted, on_change, heirs: Mutex::default() }
    }

    pub fn take_heirs(&self) -> Vec<(String, Entry)> {
        std::mem::take(&mut self.heirs.lock().expect("pushing does not panic"))
    }

    async fn entry(&self, uri: &str) -> Result<Option<Entry>> {
        match (self.uncommitted.get(uri), &self.ledger) {
            (None, Some(ledger)) => ledger.get(uri).await,
            (entry, _) => Ok(entry.cloned()),
        }
    }

    /// What to do with `info`, which has taken the name of the generation that `entry` is about.
    async fn succeed(
        &self,
        entry: Entry,
        store: &dyn Store,
        info: &ObjectInfo,
    ) -> Result<Result<Cursor, Skip>> {
        let (uri, is_same) = (store.uri(&info.name), entry.has_content_of(store, info).await?);
        let is_pending = self.ledger.is_some() && self.uncommitted.contains_key(&uri);
        match self.on_change {
            _ if entry.consumed && is_same => tracing::warn!(
                "{uri} has the content of an object that was read, and then moved or deleted by \
                 --after-read: its records count as new"
            ),
            _ if is_same => {
                let heir = Entry { generation: info.generation, ..entry.clone() };
                self.heirs.lock().expect("pushing does not panic").push((uri, heir));
                return Ok(entry.rest(Skip::SameContent));
            }
            OnChange::Ignore if !entry.consumed => return Ok(Err(Skip::Changed)),
            OnChange::Fail if !entry.consumed => {
                return Err(Error::conflict(format!(
                    "{uri} has changed since it was read: pass --on-change reread or ignore"
                )));
            }
            // Until their commit, a redo would drop the records before that place.
            _ if is_pending && entry.bad_end_before(info).is_some() => {
                return Ok(Err(Skip::TooNew));
            }
            _ if let Some(at) = entry.place_in(store, info).await? => return Ok(Ok(at)),
            _ if entry.consumed || entry.at == Some(Cursor::default()) => {}
            _ => tracing::warn!(
                "{uri} has changed since it was read: all its records count as new (see --on-change)"
            ),
        }
        Ok(Ok(Cursor::default()))
    }
}

#[async_trait]
impl Seen for Memory {
    async fn resume(&self, store: &dyn Store, info: &ObjectInfo) -> Result<Result<Cursor, Skip>> {
        let whole = Ok(Ok(Cursor::default()));
        match self.entry(&store.uri(&info.name)).await? {
            Some(entry) if entry.generation == info.generation => Ok(entry.rest(Skip::AlreadyRead)),
            Some(entry) if self.on_change != OnChange::Always => {
                match self.succeed(entry, store, info).await {
                    // It has gone again already, which reading it will report.
                    Err(error) if error.kind() == ErrorKind::NotFound => whole,
                    outcome => outcome,
                }
            }
            _ => whole,
        }
    }
}
