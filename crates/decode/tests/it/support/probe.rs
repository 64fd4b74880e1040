//! An input that shows how it is read.

use std::{
    io::{self, Read},
    ops::Range,
    sync::Mutex,
};

use bucketline_core::Error;
use bucketline_decode::Input;
use bytes::Bytes;

/// An input that notes how it is opened, and can trickle like a pipe or fail.
pub struct Probe {
    pub bytes: Bytes,
    pub step: Option<usize>,
    /// Reading fails with this error when it reaches this offset.
    pub fault: Option<(u64, Error)>,
    pub opened: Mutex<Vec<Option<Range<u64>>>>,
}

impl Probe {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self { bytes: bytes.into(), step: None, fault: None, opened: Mutex::default() }
    }
}

impl Input for Probe {
    fn size(&self) -> Option<u64> {
        self.bytes.size().filter(|_| self.step.is_none())
    }

    fn open(&self, range: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        let mut opened = self.opened.lock().unwrap();
        assert!(self.step.is_none() || (opened.is_empty() && range.is_none()), "a pipe seeks");
        opened.push(range.clone());
        let mut range = range.unwrap_or(0..u64::MAX);
        let fault = self.fault.clone().filter(|(at, _)| range.contains(at));
        range.end = fault.as_ref().map_or(range.end, |(at, _)| *at);
        let (step, fault) = (self.step.unwrap_or(usize::MAX), fault.map(|(_, error)| error));
        Ok(Box::new(Trickle { reader: self.bytes.open(Some(range))?, step, fault }))
    }
}

struct Trickle {
    reader: Box<dyn Read + Send>,
    step: usize,
    fault: Option<Error>,
}

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.step);
        match (self.reader.read(&mut buffer[..length])?, &self.fault) {
            (0, Some(fault)) if length > 0 => Err(fault.clone().into()),
            (count, _) => Ok(count),
        }
    }
}
