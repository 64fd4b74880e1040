//! Finds the array that `--json-path` names, without holding what surrounds it.

use bucketline_core::{Error, Position, Result};

use super::JsonFramer;
use crate::{
    block::Blocks,
    text::{self, Cursor, Stream},
};

/// The records of the array at `path` in each top-level value of `stream`.
pub(super) fn blocks(mut stream: Stream, path: &str, from: Position) -> Blocks {
    let (mut walker, mut framer) = (Walker::new(path), None);
    text::past(from, move || {
        let inside = match &mut framer {
            Some(inside) => inside,
            None if walker.seek(&mut stream)? => {
                framer.insert(JsonFramer::for_one_array(stream.origin().rejects))
            }
            None => return Ok(None),
        };
        let block = text::next_block(&mut stream, inside, from)?;
        framer.take_if(|it| it.is_done());
        Ok(block)
    })
}

/// An open list or object that the path leads through.
enum Level {
    /// The position of the current item.
    List(usize),
    Object {
        awaits_key: bool,
    },
}

/// Follows brackets and strings a byte at a time.
#[derive(Default)]
struct Walker {
    path: String,
    steps: Vec<String>,
    levels: Vec<Level>,
    /// The open lists and objects that the path does not lead through.
    aside: usize,
    in_string: bool,
    is_escaped: bool,
    /// The text of the current key, with its quotes.
    key: Vec<u8>,
    /// Whether the path leads to the next value.
    is_chosen: bool,
    /// Whether the current top-level value had the array.
    was_found: bool,
}

impl Walker {
    fn new(path: &str) -> Self {
        let steps = path.strip_prefix('/').unwrap_or(path).split('/');
        let steps = steps.map(|it| it.replace("~1", "/").replace("~0", "~")).collect();
        Self { path: path.into(), steps, ..Self::default() }
    }

    /// Takes what precedes the next array's opening bracket. Says whether there is one.
    fn seek(&mut self, stream: &mut Stream) -> Result<bool> {
        loop {
            let mut bytes = stream.buffered().iter().enumerate();
            let stop = bytes.find_map(|(at, &byte)| Some((at, self.step(byte)?)));
            stream.take(stop.as_ref().map_or(stream.buffered().len(), |stop| stop.0));
            match stop {
                Some((_, found)) => {
                    return found.map(|()| true).map_err(|cause| stream.invalid(cause));
                }
                None if !stream.has_ended() => stream.fill()?,
                None if self.levels.is_empty() => return Ok(false),
                None => {
                    return Err(
                        stream.invalid("invalid JSON: the input ends before its value is closed")
                    );
                }
            }
        }
    }

    /// Takes note of one byte. Gives something if it opens the array, or shows that there is none.
    fn step(&mut self, byte: u8) -> Option<Result<()>> {
        let awaits_key = matches!(self.levels.last(), Some(Level::Object { awaits_key: true }));
        // No escape takes more than six bytes for one.
        if awaits_key
            && (self.in_string || byte == b'"')
            && self.key.len() < 6 * self.path.len() + 2
        {
            self.key.push(byte);
        }
        match byte {
            _ if self.in_string => {
                self.in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
            }
            b'{' | b'[' => return self.open(byte),
            _ if byte.is_ascii_whitespace() => {}
            _ if self.levels.is_empty() => return Some(Err(self.absent())),
            b'"' => self.in_string = true,
            b'}' | b']' if self.aside > 0 => self.aside -= 1,
            b'}' | b']' => {
                self.levels.pop();
                self.is_chosen = false;
                if self.levels.is_empty() && !std::mem::take(&mut self.was_found) {
                    return Some(Err(self.absent()));
                }
            }
            b',' | b':' if self.aside == 0 => self.separate(byte),
            _ => {}
        }
        None
    }

    fn open(&mut self, byte: u8) -> Option<Result<()>> {
        let is_chosen = std::mem::take(&mut self.is_chosen) || self.levels.is_empty();
        match self.steps.get(self.levels.len()) {
            None if is_chosen && byte == b'[' => {
                self.was_found = true;
                return Some(Ok(()));
            }
            Some(step) if is_chosen && byte == b'[' => {
                self.is_chosen = step == "0";
                self.levels.push(Level::List(0));
            }
            Some(_) if is_chosen => self.levels.push(Level::Object { awaits_key: true }),
            _ => self.aside += 1,
        }
        None
    }

    fn separate(&mut self, byte: u8) {
        let (step, key) = (&self.steps[self.levels.len() - 1], std::mem::take(&mut self.key));
        self.is_chosen = match self.levels.last_mut() {
            Some(Level::List(position)) => {
                *position += 1;
                step.parse() == Ok(*position)
            }
            Some(Level::Object { awaits_key }) => {
                *awaits_key = byte == b',';
                let is_step = |key| Cursor::new(key, 0).string().is_ok_and(|it| it == Some(step));
                str::from_utf8(&key).is_ok_and(|key| !key.is_empty() && is_step(key))
            }
            None => false,
        };
    }

    fn absent(&self) -> Error {
        Error::data(format!("the JSON value has no array at --json-path {}", self.path))
    }
}
