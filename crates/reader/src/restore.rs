//! Puts back the columns that a partitioned write moved from its objects to their folders.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use bucketline_core::{Error, Position, Result};
use bucketline_decode::{Decoded, Format, Options, Output, Splitter};
use bucketline_manifest::Moved;
use bucketline_schema::{Chunk, Columns, Kind, OnDrift, Overrides, Rule, Seen, Shape};
use bytes::Bytes;
use serde_json::Value;

use crate::Object;

/// A block of an object, which reads as if the object still held its moved columns.
pub(crate) struct Block {
    pub stored: bucketline_decode::Block,
    pub object: Arc<Object>,
}

impl Block {
    pub fn size(&self) -> usize {
        self.stored.size()
    }

    pub fn end(&self) -> Position {
        self.stored.end()
    }

    /// Only columns that have left no gap can pass through.
    pub fn is_json(&self) -> bool {
        self.stored.is_json() && self.object.moved.is_empty()
    }

    pub fn pass_through(&self) -> Result<Output> {
        self.stored.pass_through()
    }

    pub fn observe(&self, asked: &Overrides) -> Result<Shape> {
        let stored = self.stored.observe(asked)?;
        if self.object.moved.is_empty() {
            return Ok(stored);
        }
        let own = stored.resolve(&Overrides::default())?;
        let mut all: Vec<_> =
            own.as_slice().iter().map(|it| (it.name.clone(), Seen::default())).collect();
        let mut moved: Vec<_> = self.object.moved.iter().collect();
        moved.sort_by_key(|column| column.position);
        for column in moved {
            all.insert(column.position.min(all.len()), (column.name.clone(), self.seen(column)?));
        }
        let mut shape = Shape::new(all, usize::MAX)?;
        shape.merge(stored).map(|()| shape)
    }

    pub fn decode(&self, columns: &Columns) -> Result<Decoded> {
        let mut values = Vec::new();
        for moved in &self.object.moved {
            match columns.as_slice().iter().enumerate().find(|(_, it)| it.name == moved.name) {
                Some((_, it))
                    if it.rule == Rule::Inferred && !columns.admits(it, self.seen(moved)?) =>
                {
                    return Ok(Decoded::Misfit);
                }
                Some((at, column)) => values.push((at, self.value(moved, &column.kind)?)),
                None if columns.on_drift() == OnDrift::Evolve => return Ok(Decoded::Misfit),
                None => {
                    return Err(
                        self.failed(moved, "the schema lacks it: add it, or use --on-drift evolve")
                    );
                }
            }
        }
        let mut decoded = self.stored.decode(columns)?;
        if let Decoded::Chunk(Output { chunk: Chunk::Batch(batch), .. }) = &mut decoded
            && !values.is_empty()
        {
            *batch = fill(batch, values).map_err(|error| Error::data(error.to_string()))?;
        }
        Ok(decoded)
    }

    fn seen(&self, moved: &Moved) -> Result<Seen> {
        let kind = moved.type_name.parse()?;
        Ok(Seen::stored(&kind, &self.value(moved, &kind)?))
    }

    /// The value as one row of `kind`, read back from the JSON that it was spelled as.
    fn value(&self, moved: &Moved, kind: &Kind) -> Result<ArrayRef> {
        let is_scalar = |text: &str| matches!(text.parse(), Ok(Value::Number(_) | Value::Bool(_)));
        let json = match moved.value.as_deref() {
            Some(text) if moved.type_name != "string" && is_scalar(text) => text.into(),
            text => Value::from(text).to_string(),
        };
        let mut asked = Overrides::default();
        asked.set_type(&format!("value={kind}"))?;
        let columns = Shape::new([("value".into(), Seen::default())], 1)?.resolve(&asked)?;
        let options =
            Options { format: Some(Format::Json), block_size: 4096, ..Options::default() };
        let record = Arc::new(Bytes::from(format!("{{\"value\":{json}}}\n")));
        for block in
            Splitter::open("its manifest", record, &options, Vec::new(), Position::default())?
        {
            if let Ok(Decoded::Chunk(Output { chunk: Chunk::Batch(batch), .. })) =
                block?.decode(&columns)
                && batch.num_rows() == 1
            {
                return Ok(batch.column(0).clone());
            }
        }
        Err(self.failed(moved, &format!("{json} is no {kind}: choose another --type")))
    }

    fn failed(&self, moved: &Moved, cause: &str) -> Error {
        let (uri, name) = (self.object.uri(), &moved.name);
        Error::data(format!("{uri}: cannot put back the partition column {name:?}, as {cause}"))
    }
}

/// Repeats each one-row value down the column at its position.
fn fill(
    batch: &RecordBatch,
    values: Vec<(usize, ArrayRef)>,
) -> Result<RecordBatch, arrow_schema::ArrowError> {
    let (first, mut arrays) =
        (UInt32Array::from(vec![0; batch.num_rows()]), batch.columns().to_vec());
    for (at, value) in values {
        arrays[at] = arrow_select::take::take(&value, &first, None)?;
    }
    RecordBatch::try_new(batch.schema(), arrays)
}
