//! Reads one generation of a file.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    ops::Range,
};

use bucketline_core::{Error, Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::stream::BoxStream;

use super::path::{failed, generation, path_of};
use crate::task::{Task, one_ahead};

const BUFFER: u64 = 1 << 20;

/// Capacity past a piece that more follow, where a reader can complete its last record in place.
const SPARE: u64 = 8 << 10;

pub(super) fn read(object: &ObjectInfo, range: Range<u64>) -> BoxStream<'static, Result<Bytes>> {
    let name = object.name.clone();
    one_ahead(Reading { name, generation: object.generation, range, file: None }, |mut reading| {
        Task::blocking(move || {
            let bytes = reading.next()?;
            let more = !reading.range.is_empty();
            Ok(((!bytes.is_empty()).then_some(bytes), more.then_some(reading)))
        })
    })
}

struct Reading {
    name: String,
    generation: Generation,
    range: Range<u64>,
    file: Option<File>,
}

impl Reading {
    fn next(&mut self) -> Result<Bytes> {
        let path = path_of(&self.name)?;
        let failed = failed("read", &path);
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(File::open(&path).map_err(&failed)?),
        };
        let length = BUFFER.min(self.range.end - self.range.start);
        let spare = SPARE.min(self.range.end - self.range.start - length);
        let mut buffer = Vec::with_capacity((length + spare) as usize);
        file.seek(SeekFrom::Start(self.range.start)).map_err(&failed)?;
        file.take(length).read_to_end(&mut buffer).map_err(&failed)?;
        // Checked after the read, so that no byte of a later version is handed out.
        let current = generation(&file.metadata().map_err(&failed)?);
        if current != self.generation || buffer.len() as u64 != length {
            return Err(Error::not_found(format!(
                "cannot read {}: the file has changed since it was listed",
                path.display()
            )));
        }
        self.range.start += length;
        Ok(buffer.into())
    }
}
