//! Lists and structs in any combination, beside the JSON that `serde_json` makes of their values.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

/// An array of a random type, and its values. Its null slots are not empty.
fn random_array(random: &mut Rng, length: usize, depth: u32) -> (ArrayRef, Vec<Value>) {
    let has_nulls = random.bool();
    let valid = NullBuffer::from_iter((0..length).map(|_| !has_nulls || random.u8(..4) > 0));
    let nulls = Some(valid.clone());
    let (array, values): (ArrayRef, Vec<Value>) = match random.u8(..if depth > 0 { 6 } else { 2 }) {
        0 => {
            let numbers: Vec<_> = (0..length).map(|_| random.i64(..) >> random.u32(..64)).collect();
            let values = numbers.iter().map(|number| json!(number)).collect();
            (Arc::new(Int64Array::new(numbers.into(), nulls)), values)
        }
        1 => {
            let letter = ["a", "é", "\""][random.usize(..3)];
            let texts: Vec<_> = (0..length).map(|_| letter.repeat(random.usize(..40))).collect();
            let (offsets, bytes, _) = StringArray::from_iter_values(&texts).into_parts();
            let values = texts.into_iter().map(Value::from).collect();
            (Arc::new(StringArray::new(offsets, bytes, nulls)), values)
        }
        2 | 3 => {
            let lengths: Vec<_> = (0..length).map(|_| random.usize(..4)).collect();
            let (items, values) = random_array(random, lengths.iter().sum(), depth - 1);
            let mut values = values.into_iter();
            let values =
                lengths.iter().map(|&count| values.by_ref().take(count).collect()).collect();
            let item = Field::new_list_field(items.data_type().clone(), true).into();
            let offsets = OffsetBuffer::from_lengths(lengths);
            (Arc::new(ListArray::new(item, offsets, items, nulls)), values)
        }
        _ => {
            let (mut fields, mut parts, mut values) = (vec![], vec![], vec![json!({}); length]);
            for name in ["a".into(), "k\"".repeat(20)].into_iter().take(random.usize(..3)) {
                let (part, members) = random_array(random, length, depth - 1);
                values.iter_mut().zip(members).for_each(|(value, member)| value[&name] = member);
                fields.push(Field::new(name, part.data_type().clone(), true));
                parts.push(part);
            }
            let array = StructArray::try_new_with_length(fields.into(), parts, nulls, length);
            (Arc::new(array.unwrap()), values)
        }
    };
    let shown = |(value, is_valid)| if is_valid { value } else { Value::Null };
    (array, values.into_iter().zip(&valid).map(shown).collect())
}

#[test]
fn nested_values_are_written_as_serde_json_writes_them() {
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let length = [1, 9, 500][random.usize(..3)];
        let (array, values) = random_array(&mut random, length, 3);
        let first = random.usize(..length.div_ceil(3));
        let lines = values[first..].iter().map(|value| format!("{}\n", json!({"v": value})));
        let written = text(&column(array.slice(first, length - first)));
        assert!(written == lines.collect::<String>(), "seed {seed}");
    }
}
