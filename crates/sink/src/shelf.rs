//! Where staged uploads wait for the commit.
//!
//! GCS cannot take the last bytes of an upload without making it visible, so each staged upload
//! holds up to 256 KiB. With thousands of objects, those go to a private temporary file.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use bucketline_core::{Error, Result};
use bucketline_store::Staged;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::{shared::lock, task::blocking};

pub(crate) struct Shelf {
    /// The bytes that may still be kept in memory.
    room: usize,
    file: Option<Arc<Mutex<File>>>,
}

/// A staged upload. It serializes the same wherever it is kept.
#[derive(Clone)]
pub(crate) enum Shelved {
    Memory(Staged),
    Disk { file: Arc<Mutex<File>>, offset: u64, length: usize },
}

impl Shelf {
    pub fn new(room: usize) -> Self {
        Self { room, file: None }
    }

    /// Keeps `staged`. This blocks.
    pub fn put(&mut self, staged: &Staged) -> Result<Shelved> {
        let mut put = || {
            let bytes = serde_json::to_vec(staged)?;
            if let Some(room) = self.room.checked_sub(bytes.len()) {
                self.room = room;
                return Ok(Shelved::Memory(staged.clone()));
            }
            let file = match &self.file {
                Some(file) => file,
                None => self.file.insert(Arc::new(tempfile::tempfile()?.into())),
            };
            let mut open = lock(file);
            let offset = open.seek(SeekFrom::End(0))?;
            open.write_all(&bytes)?;
            Ok(Shelved::Disk { file: file.clone(), offset, length: bytes.len() })
        };
        put().map_err(failed)
    }
}

impl Shelved {
    pub async fn fetch(self) -> Result<Staged> {
        match self {
            Self::Memory(staged) => Ok(staged),
            Self::Disk { .. } => blocking(move || self.get()).await,
        }
    }

    /// The upload. This blocks.
    fn get(&self) -> Result<Staged> {
        let read = |file: &Mutex<File>, offset, length| {
            let (mut open, mut bytes) = (lock(file), vec![0; length]);
            open.seek(SeekFrom::Start(offset))?;
            open.read_exact(&mut bytes)?;
            Ok(serde_json::from_slice(&bytes)?)
        };
        match self {
            Self::Memory(staged) => Ok(staged.clone()),
            Self::Disk { file, offset, length } => read(file, *offset, *length).map_err(failed),
        }
    }
}

fn failed(error: io::Error) -> Error {
    Error::unavailable(format!("cannot keep staged uploads in a file under TMPDIR: {error}"))
}

impl Serialize for Shelved {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Shelved {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Staged::deserialize(deserializer).map(Self::Memory)
    }
}

impl fmt::Debug for Shelved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staged").finish_non_exhaustive()
    }
}
