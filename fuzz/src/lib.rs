//! What the targets share: reading an input in two ways, and comparing the results.

use std::sync::Arc;

use arbitrary::Arbitrary;
use bucketline_core::{Error, Position, Result};
use bucketline_decode::{Block, Decoded, Format, Options, Splitter};
use bucketline_schema::{Overrides, Shape};
use bytes::Bytes;

const TYPES: [&str; 6] =
    ["a=string", "a=int64", "a=json", "a=timestamp", "a=list<decimal(9,2)>", "body=float64"];

/// Settings that apply to all formats. The limits are small, so that inputs reach them.
#[derive(Arbitrary, Debug)]
pub struct Shared {
    block_size: u8,
    max_record_size: u8,
    max_depth: u8,
    max_columns: u8,
    asked_type: u8,
    resume_at: u8,
    has_constant: bool,
    has_null_word: bool,
    rejects: bool,
}

/// One of `choices`.
pub fn pick<T: Copy>(choices: &[T], number: u8) -> T {
    choices[usize::from(number) % choices.len()]
}

impl Shared {
    /// Panics if cutting `data` into small blocks, or resuming it, changes its types or rows,
    /// or whether it can be read.
    pub fn check(&self, format: Format, mut options: Options, data: &[u8]) {
        options.format = Some(format);
        options.rejects = self.rejects;
        options.csv.nulls.extend(self.has_null_word.then(|| "-".into()));
        options.limits.max_record_size = 1 + 16 * usize::from(self.max_record_size);
        options.limits.max_depth = 1 + usize::from(self.max_depth % 32);
        options.limits.max_columns = 1 + usize::from(self.max_columns % 32);
        options.block_size = 1 << 16;
        let whole = self.split(&options, data, Position::default()).and_then(|it| self.read(&it));
        options.block_size = 1 + usize::from(self.block_size);
        let blocks = self.split(&options, data, Position::default());
        let cut = blocks.as_ref().map_err(Clone::clone).and_then(|it| self.read(it));
        // The memory that Avro's values may take grows with the block size.
        let is_cramped = |it: &Error| it.to_string().contains("--max-record-size");
        if format == Format::Avro && cut.as_ref().is_err_and(is_cramped) {
            return;
        }
        // Of several faults, each reading may meet another first.
        assert_eq!(whole.as_ref().ok(), cut.as_ref().ok(), "{whole:?} against {cut:?}");
        let (Ok(whole), Ok(blocks)) = (whole, blocks) else { return };
        if let Some(last) = blocks.get(usize::from(self.resume_at) % blocks.len().max(1)) {
            let before = blocks.iter().take_while(|it| !std::ptr::eq(*it, last)).chain([last]);
            let rest = self.split(&options, data, last.end()).expect("a block's end resumes");
            let all: Vec<_> = before.chain(&rest).collect();
            assert_eq!(self.read(all.iter().copied()), Ok(whole));
        }
    }

    fn split(&self, options: &Options, data: &[u8], from: Position) -> Result<Vec<Block>> {
        let constants = self.has_constant.then(|| ("a".into(), Some("1".into())));
        let input = Arc::new(Bytes::copy_from_slice(data));
        Splitter::open("input", input, options, constants.into_iter().collect(), from)?.collect()
    }

    /// The types, and the number of rows.
    fn read<'a>(
        &self,
        blocks: impl IntoIterator<Item = &'a Block> + Clone,
    ) -> Result<(String, usize)> {
        let (mut shape, mut overrides, mut rows) = (Shape::default(), Overrides::default(), 0);
        if let Some(setting) = TYPES.get(usize::from(self.asked_type % 16)) {
            overrides.set_type(setting).expect("the types are valid");
        }
        for block in blocks.clone() {
            if block.is_json() {
                block.pass_through()?;
            }
            shape.merge(block.observe(&overrides)?)?;
        }
        let columns = shape.resolve(&overrides)?;
        for block in blocks {
            match block.decode(&columns)? {
                Decoded::Chunk(output) => rows += output.chunk.rows(),
                Decoded::Misfit => panic!("an observed block does not fit {columns:?}"),
            }
        }
        Ok((columns.to_text(), rows))
    }
}
