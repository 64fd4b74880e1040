//! Inputs and helpers for all formats.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use bucketline_encode::{Encoder, Encoding, json_lines};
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

pub fn encode(mut encoder: Encoder, batches: impl IntoIterator<Item = RecordBatch>) -> Vec<u8> {
    let mut pieces = Vec::new();
    for batch in batches {
        encoder.write(&batch.into()).unwrap();
        pieces.extend(encoder.take());
    }
    pieces.extend(encoder.finish().unwrap());
    pieces.concat()
}

pub fn slices(batch: &RecordBatch, step: usize) -> impl Iterator<Item = RecordBatch> {
    let rows = batch.num_rows();
    (0..rows).step_by(step).map(move |at| batch.slice(at, step.min(rows - at)))
}

/// A batch whose one column is `v`.
pub fn column(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("v", Arc::new(array) as ArrayRef)]).unwrap()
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
