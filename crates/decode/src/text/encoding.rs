use std::{
    io::{self, BufRead, BufReader, Read},
    str::FromStr,
};

use bucketline_core::{Error, Result};
use encoding_rs::{Decoder, DecoderResult, UTF_8};

/// A text encoding. It parses from any of its usual names, such as `latin1` or `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    pub(super) const UTF_8: Self = Self(UTF_8);
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let find = |name: &str| encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        find(name).or_else(|| find(&name.replace('-', ""))).map(Self).ok_or_else(|| {
            Error::config(format!(
                "unknown encoding {name:?}: use a name such as utf-8, utf-16le or windows-1252"
            ))
        })
    }
}

/// Gives text as UTF-8. A byte order mark overrides the encoding.
///
/// A malformed sequence becomes a byte that UTF-8 forbids, so its record fails with its line.
pub(super) struct Transcoder<R> {
    source: BufReader<R>,
    /// `None` once all is decoded.
    decoder: Option<Decoder>,
    decoded: io::Cursor<Vec<u8>>,
}

impl<R: Read> Transcoder<R> {
    const STEP: usize = 64 << 10;

    pub fn new(source: R, encoding: Encoding) -> Self {
        let source = BufReader::with_capacity(Self::STEP, source);
        Self { source, decoder: Some(encoding.0.new_decoder()), decoded: io::Cursor::default() }
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (input, output) = (self.source.fill_buf()?, self.decoded.get_mut());
            let is_last = input.is_empty();
            output.resize(input.len().min(4096) + 16, 0);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(input, output, is_last);
            output.truncate(written);
            match result {
                DecoderResult::Malformed(..) => output.push(0xff),
                DecoderResult::InputEmpty if is_last => self.decoder = None,
                _ => {}
            }
            self.source.consume(read);
            self.decoded.set_position(0);
        }
        self.decoded.read(buffer)
    }
}
