//! Inputs and helpers for all formats.

use std::{io::Read, sync::Arc};

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Schema};
use bucketline_core::Result;
use bucketline_encode::{Encoder, Encoding, json_lines};
use bucketline_schema::{Chunk, JsonLines, Kind};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    test_runner::{Config, RngSeed},
};

pub fn seeded() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn encoder(extension: &str) -> Encoder {
    Encoder::new(Encoding::from_name(extension).unwrap())
}

#[cfg(any(feature = "avro", feature = "parquet"))]
pub fn with_codec(
    format: bucketline_encode::Format,
    codec: bucketline_core::Compression,
) -> Encoder {
    Encoder::new(Encoding::new(format, Some(codec)).unwrap())
}

pub fn encode(mut encoder: Encoder, chunks: impl IntoIterator<Item: Into<Chunk>>) -> Vec<u8> {
    let mut pieces = Vec::new();
    for chunk in chunks {
        encoder.write(&chunk.into()).unwrap();
        pieces.extend(encoder.take());
    }
    pieces.extend(encoder.finish().unwrap());
    pieces.concat()
}

pub fn slices(batch: &RecordBatch, step: usize) -> impl Iterator<Item = RecordBatch> {
    let rows = batch.num_rows();
    (0..rows).step_by(step).map(move |at| batch.slice(at, step.min(rows - at)))
}

pub fn written(mut encoder: Encoder, chunk: impl Into<Chunk>) -> Result<String> {
    encoder.write(&chunk.into())?;
    Ok(String::from_utf8(encoder.finish()?.concat()).unwrap())
}

pub fn json_column(name: &str, texts: Vec<&str>) -> RecordBatch {
    let schema = Schema::new(vec![Kind::Json.field(name)]);
    RecordBatch::try_new(schema.into(), vec![Arc::new(StringArray::from(texts))]).unwrap()
}

/// Bytes that pass through as JSON lines.
pub fn passed(lines: impl AsRef<[u8]>) -> Chunk {
    let lines = lines.as_ref().to_vec();
    let rows = lines.iter().filter(|&&byte| byte == b'\n').count();
    Chunk::Json(JsonLines::from_checked(lines.into(), rows.max(1)))
}

pub fn no_columns(rows: usize) -> RecordBatch {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Schema::empty().into(), vec![], &options).unwrap()
}

pub fn named(name: &str, array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([(name, Arc::new(array) as ArrayRef)]).unwrap()
}

/// A batch whose one column is `v`.
pub fn column(array: impl Array + 'static) -> RecordBatch {
    named("v", array)
}

pub fn text(batch: &RecordBatch) -> String {
    String::from_utf8(json_lines(batch).unwrap().bytes().to_vec()).unwrap()
}

/// One list that holds all of `items`.
pub fn list(item: Field, items: impl Array + 'static) -> ListArray {
    ListArray::new(item.into(), OffsetBuffer::from_lengths([items.len()]), Arc::new(items), None)
}

/// One map that holds all of `keys` and `values`.
pub fn map(keys: impl Array + 'static, values: impl Array + 'static) -> MapArray {
    let entries = StructArray::from(vec![
        (Arc::new(Field::new("k", keys.data_type().clone(), false)), Arc::new(keys) as ArrayRef),
        (Arc::new(Field::new("v", values.data_type().clone(), true)), Arc::new(values)),
    ]);
    let field = Field::new("entries", entries.data_type().clone(), false);
    MapArray::new(field.into(), OffsetBuffer::from_lengths([entries.len()]), entries, None, false)
}

/// Rows with a counter, a random token, one of a few words and one of many paths.
pub fn events(rows: usize) -> RecordBatch {
    let mut random = fastrand::Rng::with_seed(7);
    let mut strings = |make: fn(&mut fastrand::Rng) -> String| -> ArrayRef {
        Arc::new(StringArray::from_iter_values((0..rows).map(|_| make(&mut random))))
    };
    RecordBatch::try_from_iter([
        ("id", Arc::new(Int64Array::from_iter_values(0..rows as i64)) as ArrayRef),
        ("token", strings(|random| format!("{:032x}", random.u128(..)))),
        ("kind", strings(|random| ["view", "click", "buy"][random.usize(..3)].into())),
        ("path", strings(|random| format!("/shop/garden/tools/item-{}", random.u32(..10_000)))),
    ])
    .unwrap()
}

pub type Row = (Option<i64>, Option<f64>, Option<String>, Option<Vec<Option<i32>>>, Option<bool>);

pub fn rows() -> impl Strategy<Value = Vec<Row>> {
    let letter = prop_oneof![any::<char>(), proptest::char::range('\0', '~')];
    let string = vec(letter, 0..70).prop_map(String::from_iter);
    let list = vec(any::<Option<i32>>(), 0..4);
    vec(
        (
            any::<Option<i64>>(),
            any::<Option<f64>>(),
            option::of(string),
            option::of(list),
            any::<Option<bool>>(),
        ),
        1..60,
    )
}

/// The columns `int`, `float`, `text`, `list`, and `inner`, a struct that holds `flag`.
pub fn batch_of(rows: &[Row]) -> RecordBatch {
    let flags: BooleanArray = rows.iter().map(|row| row.4).collect();
    let present = NullBuffer::from_iter(rows.iter().map(|row| row.4.is_some()));
    let flag = Field::new("flag", flags.data_type().clone(), true);
    let inner = StructArray::new(vec![flag].into(), vec![Arc::new(flags)], Some(present));
    let lists = rows.iter().map(|row| row.3.clone());
    RecordBatch::try_from_iter([
        ("int", Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.0))) as ArrayRef),
        ("float", Arc::new(Float64Array::from_iter(rows.iter().map(|row| row.1)))),
        ("text", Arc::new(StringArray::from_iter(rows.iter().map(|row| row.2.clone())))),
        ("list", Arc::new(ListArray::from_iter_primitive::<types::Int32Type, _, _>(lists))),
        ("inner", Arc::new(inner)),
    ])
    .unwrap()
}

/// Reads only the first gzip member, and checks that nothing follows it.
pub fn decompress(extension: &str, mut stored: &[u8]) -> Vec<u8> {
    if extension.ends_with(".zst") {
        return zstd::decode_all(stored).unwrap();
    }
    if !extension.ends_with(".gz") {
        return stored.to_vec();
    }
    let mut text = Vec::new();
    flate2::bufread::GzDecoder::new(&mut stored).read_to_end(&mut text).unwrap();
    assert!(stored.is_empty());
    text
}
