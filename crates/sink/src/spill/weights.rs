//! What each row of a batch weighs. Sorting puts large rows side by side, so a mean will not do.

use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_schema::DataType;

/// The bytes that a value is taken for besides its text or items.
const SLOT: usize = 8;

/// The bytes before each row, and those of all.
pub(super) fn row_starts(batch: &RecordBatch) -> Vec<usize> {
    let rows: Vec<_> = (0..=batch.num_rows()).collect();
    let mut starts = rows.clone();
    let fixed: usize =
        batch.columns().iter().map(|column| add_varying(column, &rows, &mut starts)).sum();
    add(&mut starts, &rows, |row| row * fixed);
    starts
}

/// Adds the bytes of text and items that `array` has between its first of `positions` and each of
/// them. Tells what each value takes besides.
fn add_varying(array: &dyn Array, positions: &[usize], starts: &mut [usize]) -> usize {
    let mut items = |items: &dyn Array, first: &dyn Fn(usize) -> usize| {
        let inner: Vec<_> = positions.iter().map(|&at| first(at)).collect();
        let fixed = add_varying(items, &inner, starts);
        add(starts, &inner, |item| item * fixed);
    };
    match array.data_type() {
        DataType::Struct(_) => {
            let fields = array.as_struct().columns().iter();
            return fields.map(|field| add_varying(field, positions, starts)).sum();
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            items(lists.values(), &|at| lists.offsets()[at] as usize);
        }
        DataType::LargeList(_) => {
            let lists = array.as_list::<i64>();
            items(lists.values(), &|at| lists.offsets()[at] as usize);
        }
        DataType::Map(..) => {
            items(array.as_map().entries(), &|at| array.as_map().offsets()[at] as usize)
        }
        DataType::Utf8 | DataType::Binary => {
            let data = array.to_data();
            let offsets = data.buffer::<i32>(0);
            add(starts, positions, |at| offsets[at] as usize);
        }
        DataType::LargeUtf8 | DataType::LargeBinary => {
            let data = array.to_data();
            let offsets = data.buffer::<i64>(0);
            add(starts, positions, |at| offsets[at] as usize);
        }
        other => {
            let mean = || {
                array.to_data().get_slice_memory_size().map_or(SLOT, |all| all / array.len().max(1))
            };
            return other.primitive_width().unwrap_or_else(mean);
        }
    }
    SLOT
}

fn add(starts: &mut [usize], positions: &[usize], before: impl Fn(usize) -> usize) {
    let first = before(positions[0]);
    starts.iter_mut().zip(positions).for_each(|(start, &at)| *start += before(at) - first);
}

#[cfg(test)]
#[test]
fn a_large_row_weighs_more_than_its_neighbours() {
    use arrow_array::builder::{ListBuilder, StringBuilder};

    let mut lists = ListBuilder::new(StringBuilder::new());
    for length in [7, 1, 100_000, 1] {
        lists.append_value([Some("x".repeat(length))]);
    }
    let lists: arrow_array::ArrayRef = std::sync::Arc::new(lists.finish());
    let starts = row_starts(&RecordBatch::try_from_iter([("v", lists)]).unwrap().slice(1, 3));
    assert_eq!(starts, [0, 18, 100_035, 100_053]);
}
