//! Turns a pipe's bytes into those that positions count.

use std::{
    io::{self, Read},
    ops::Range,
    sync::{Arc, Mutex},
};

use bucketline_core::Result;

use crate::{Input, Options, block::Origin, codec, detect, text::unreadable};

/// Takes the compression off `pipe` and turns text into UTF-8, as a [`Splitter`](crate::Splitter)
/// would. In a copy of the result, which is read without [`Options::encoding`], the `offset` of
/// each position is the place of a byte, as [`Input::gaps`] needs it.
pub fn unpack(
    uri: &str,
    pipe: Box<dyn Read + Send>,
    options: &Options,
) -> Result<Box<dyn Read + Send>> {
    let origin = Origin::new(uri, Vec::new(), options);
    let (stream, _) = codec::open(&origin, &Once(Mutex::new(Some(pipe))), options.block_size)?;
    let (stream, _) = detect::transcode(stream, None, options)?;
    Ok(Box::new(Unpacked { reader: stream.into_reader(), origin }))
}

struct Once(Mutex<Option<Box<dyn Read + Send>>>);

impl Input for Once {
    fn size(&self) -> Option<u64> {
        None
    }

    fn open(&self, _: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        let pipe = self.0.lock().ok().and_then(|mut pipe| pipe.take());
        Ok(pipe.expect("a pipe is opened once"))
    }
}

struct Unpacked<R> {
    reader: R,
    origin: Arc<Origin>,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).map_err(|error| unreadable(&self.origin, &error).into())
    }
}
