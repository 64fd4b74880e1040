//! Objects with their options, and what to expect of them.

use std::sync::Arc;

use bucketline_core::{Error, ErrorKind, Position, Result};
use bucketline_decode::{Block, Input, Options, Output, Reject, Splitter};
use bucketline_schema::{Columns, OnDrift, Overrides, Shape};
use bytes::Bytes;

use super::{Probe, decode, outputs, pass, rejects};

/// Objects to read as one resource, and how.
#[derive(Clone, Default)]
pub struct Case {
    pub objects: Vec<(&'static str, Bytes)>,
    pub options: Options,
    pub overrides: Overrides,
    pub constants: Vec<(String, Option<String>)>,
    /// For a write of a continuous job: the published columns, and the policy.
    pub after: Option<(Option<Columns>, OnDrift)>,
}

pub fn case(name: &'static str, content: impl AsRef<[u8]>) -> Case {
    Case::default().and(name, content)
}

impl Case {
    pub fn and(mut self, name: &'static str, content: impl AsRef<[u8]>) -> Self {
        self.objects.push((name, Bytes::copy_from_slice(content.as_ref())));
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    pub fn typed(mut self, setting: &str) -> Self {
        self.overrides.set_type(setting).unwrap();
        self
    }

    /// Reads as the write after one that published the columns in `schema`, separated by `;`.
    pub fn after(self, schema: &str, policy: OnDrift) -> Self {
        let declared = Overrides::from_schema_text(&schema.replace(';', "\n")).unwrap();
        let first = Shape::default().resolve_after(&declared, None, OnDrift::Evolve).unwrap();
        let stored = serde_json::to_string(&first).unwrap();
        Self { after: Some((Some(serde_json::from_str(&stored).unwrap()), policy)), ..self }
    }

    pub fn rejecting(self) -> Self {
        self.with(|it| it.rejects = true)
    }

    pub fn constant(mut self, name: &str, cell: Option<&str>) -> Self {
        self.constants.push((name.into(), cell.map(Into::into)));
        self
    }

    pub fn split(&self, name: &str, input: Arc<dyn Input>, from: Position) -> Result<Vec<Block>> {
        Splitter::open(name, input, &self.options, self.constants.clone(), from)?.collect()
    }

    /// Cuts the objects as files, or as pipes that give `step` bytes at a time.
    pub fn blocks(&self, step: Option<usize>) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for (name, bytes) in &self.objects {
            let input = Probe { step, ..Probe::new(bytes.clone()) };
            blocks.extend(self.split(name, Arc::new(input), Position::default())?);
        }
        Ok(blocks)
    }

    pub fn resolve(&self, blocks: &[Block]) -> Result<Columns> {
        let mut shape = Shape::default();
        blocks.iter().try_for_each(|block| shape.merge(block.observe(&self.overrides)?))?;
        match &self.after {
            Some((published, policy)) => {
                shape.resolve_after(&self.overrides, published.as_ref(), *policy)
            }
            None => shape.resolve(&self.overrides),
        }
    }

    /// The rows of `blocks`, under the columns that they need.
    pub fn rows(&self, blocks: &[Block]) -> Vec<String> {
        decode(blocks, &self.resolve(blocks).unwrap()).unwrap().expect("observed blocks fit")
    }

    /// What the first block gives, under the columns that all need.
    pub fn first_output(&self) -> Output {
        let blocks = self.blocks(None).unwrap();
        outputs(&blocks[..1], Some(&self.resolve(&blocks).unwrap())).remove(0)
    }

    pub fn rejects(&self, step: Option<usize>) -> Vec<Reject> {
        let blocks = self.blocks(step).unwrap();
        rejects(&blocks, Some(&self.resolve(&blocks).unwrap()))
    }

    /// The schema and the rows. Also checks that the first block is a safe sample: the other
    /// blocks fit its columns only if those are final.
    pub fn read(&self, step: Option<usize>) -> Result<(String, Vec<String>)> {
        let blocks = self.blocks(step)?;
        let columns = self.resolve(&blocks)?;
        let rows = decode(&blocks, &columns)?.expect("observed blocks fit");
        let sampled = self.resolve(&blocks[..blocks.len().min(1)])?;
        if let Some(early) = decode(&blocks, &sampled)? {
            assert_eq!((&sampled, &early), (&columns, &rows));
        }
        Ok((columns.to_text(), rows))
    }

    /// The schema and the rows, after checking that neither blocks of `size`, nor pipe reads, nor
    /// resuming at the end of any block changes a row or a reject.
    pub fn read_every_way(&self, size: usize) -> (String, Vec<String>) {
        let whole = self.read(None).unwrap();
        let cut = self.clone().with(|it| it.block_size = size);
        for (case, step) in [(self, Some(size)), (&cut, None), (&cut, Some(size))] {
            assert_eq!(case.read(step).unwrap(), whole);
        }
        for step in [None, Some(1)] {
            let blocks = cut.blocks(step).unwrap();
            assert_eq!(cut.rows(&blocks), whole.1);
            assert_eq!(cut.rejects(step), self.rejects(None));
            [self, &cut].iter().for_each(|reader| reader.resumes_after_each(&blocks));
        }
        whole
    }

    fn resumes_after_each(&self, blocks: &[Block]) {
        let ((name, bytes), columns) = (&self.objects[0], self.resolve(blocks).unwrap());
        let content = |blocks: &[_]| (decode(blocks, &columns), rejects(blocks, Some(&columns)));
        for (done, block) in blocks.iter().enumerate() {
            let rest = self.split(name, Arc::new(bytes.clone()), block.end()).unwrap();
            assert_eq!(content(&rest), content(&blocks[done + 1..]));
            // Avro may end in empty blocks, and a position on either side of them is right.
            if !name.ends_with(".avro") {
                assert_eq!(rest.last().unwrap_or(block).end(), blocks[blocks.len() - 1].end());
            }
        }
    }

    /// Expects these columns, separated by `;`, and these rows, however the input arrives.
    #[track_caller]
    pub fn gives(&self, schema: &str, rows: &[&str]) {
        for step in STEPS {
            let (found, found_rows) = self.read(step).unwrap();
            assert_eq!(found.trim_end().replace('\n', "; "), schema, "{:?}", self.objects);
            assert_eq!(found_rows, rows, "{:?} in steps of {step:?}", self.objects);
        }
    }

    #[track_caller]
    pub fn passes(&self, expected: &str) {
        for step in STEPS {
            assert_eq!(pass(&self.blocks(step).unwrap()).unwrap(), expected);
        }
    }

    /// Expects these rejects, each as its line, raw text and a part of its reason.
    #[track_caller]
    pub fn refuses(&self, expected: &[(u64, &[u8], &str)]) {
        for step in STEPS {
            let blocks = self.blocks(step).unwrap();
            let found = self.rejects(step);
            assert_eq!(found.len(), expected.len(), "{found:?}");
            for (found, &(line, raw, reason)) in found.iter().zip(expected) {
                assert_eq!(
                    (found.line, found.raw.escape_ascii().to_string()),
                    (line, raw.escape_ascii().to_string())
                );
                assert!(self.objects[0].1[found.offset as usize..].starts_with(raw));
                assert!(
                    found.reason.contains(reason) && !found.reason.starts_with("line"),
                    "{found:?}"
                );
            }
            if blocks[0].is_json() && self.overrides.is_empty() {
                assert_eq!(rejects(&blocks, None), found);
            }
        }
    }

    /// Expects a data error with all these `words`.
    #[track_caller]
    pub fn fails(&self, words: &[&str]) {
        for step in STEPS {
            assert_data_error(&self.read(step).unwrap_err(), words);
        }
    }
}

pub const STEPS: [Option<usize>; 3] = [None, Some(1), Some(13)];

#[track_caller]
pub fn assert_data_error(error: &Error, words: &[&str]) {
    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "{word:?} is not in: {error}");
    }
}
