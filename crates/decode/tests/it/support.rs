use std::{
    io::{self, Read},
    ops::Range,
    sync::{Arc, Mutex},
};

use arrow_array::{Array, RecordBatch, StructArray, cast::AsArray};
use arrow_cast::{cast, display::array_value_to_string};
use arrow_schema::DataType;
use bucketline_core::{Error, ErrorKind, Position, Result};
use bucketline_decode::{Block, Decoded, Input, Options, Output, Reject, Splitter};
use bucketline_schema::{Chunk, Columns, Kind, OnDrift, Overrides, Shape};
use bytes::Bytes;
use serde_json::Value;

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

pub fn pass(blocks: &[Block]) -> Result<String> {
    let mut text = String::new();
    for block in blocks {
        let Chunk::Json(lines) = block.pass_through()?.chunk else { panic!("not JSON") };
        let more = str::from_utf8(lines.bytes()).unwrap();
        assert_eq!(more.lines().count(), lines.rows());
        text += more;
    }
    Ok(text)
}

/// Each row as a JSON array, or `None` on a misfit. Dates and times are in angle brackets.
pub fn decode(blocks: &[Block], columns: &Columns) -> Result<Option<Vec<String>>> {
    let mut rows = Vec::new();
    for block in blocks {
        match block.decode(columns)? {
            Decoded::Chunk(Output { chunk: Chunk::Batch(batch), .. }) => {
                rows.extend(show_batch(batch, columns))
            }
            Decoded::Chunk(_) => panic!("not typed"),
            Decoded::Misfit => return Ok(None),
        }
    }
    Ok(Some(rows))
}

/// What each block gives: decoded to `columns`, or else passed through.
pub fn outputs(blocks: &[Block], columns: Option<&Columns>) -> Vec<Output> {
    let output = |block: &Block| match columns.map(|it| block.decode(it).unwrap()) {
        Some(Decoded::Chunk(output)) => output,
        Some(Decoded::Misfit) => panic!("observed blocks fit"),
        None => block.pass_through().unwrap(),
    };
    blocks.iter().map(output).collect()
}

/// All their rejects, with `rows_before` counted from the first block.
pub fn rejects(blocks: &[Block], columns: Option<&Columns>) -> Vec<Reject> {
    let (mut all, mut rows) = (Vec::new(), 0);
    for Output { chunk, rejects, .. } in outputs(blocks, columns) {
        all.extend(
            rejects.into_iter().map(|it| Reject { rows_before: rows + it.rows_before, ..it }),
        );
        rows += chunk.rows();
    }
    all
}

fn show_batch(batch: RecordBatch, columns: &Columns) -> impl Iterator<Item = String> {
    assert_eq!(batch.schema(), columns.arrow());
    let array = StructArray::from(batch);
    array.to_data().validate_full().unwrap();
    (0..array.len()).map(move |row| {
        let cells = columns.as_slice().iter().zip(array.columns());
        format!("[{}]", join(cells.map(|(column, part)| show(part, &column.kind, row))))
    })
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(",")
}

fn show(array: &dyn Array, kind: &Kind, row: usize) -> String {
    let text = || array_value_to_string(array, row).unwrap();
    match kind {
        _ if array.is_null(row) => "null".into(),
        Kind::Unseen | Kind::Plain(DataType::Utf8) => Value::from(text()).to_string(),
        Kind::Plain(DataType::Timestamp(unit, Some(_))) => {
            let in_utc = cast(array, &DataType::Timestamp(*unit, Some("+00:00".into()))).unwrap();
            format!("<{}>", array_value_to_string(&in_utc, row).unwrap())
        }
        Kind::Plain(data_type) if data_type.is_temporal() => format!("<{}>", text()),
        Kind::List(item) => {
            let items = array.as_list::<i32>().value(row);
            format!("[{}]", join((0..items.len()).map(|at| show(&items, item, at))))
        }
        Kind::Struct(fields) => {
            let members =
                fields.iter().zip(array.as_struct().columns()).map(|((name, it), part)| {
                    format!("{}:{}", Value::from(&**name), show(part, it, row))
                });
            format!("{{{}}}", join(members))
        }
        _ => text(),
    }
}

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
