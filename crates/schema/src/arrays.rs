//! What all layouts of Arrow's arrays have in common.

use std::ops::Range;

use arrow_array::{Array, cast::AsArray};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{DataType, Field, TimeUnit};

/// Which values are null, if any is.
#[inline]
pub fn nulls_of(array: &dyn Array) -> Option<&NullBuffer> {
    array.nulls().filter(|nulls| nulls.null_count() > 0)
}

/// How many of `unit` make a second.
#[inline(always)]
pub const fn per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// An array of lists in any layout, or of maps, whose items are their pairs.
#[derive(Clone, Copy, Debug)]
pub struct Lists<'a> {
    /// The field of the items.
    pub field: &'a Field,
    /// The items of all lists.
    pub items: &'a dyn Array,
    bounds: Bounds<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Bounds<'a> {
    Offsets(&'a [i32]),
    LargeOffsets(&'a [i64]),
    /// Starts and sizes.
    Views(&'a [i32], &'a [i32]),
    LargeViews(&'a [i64], &'a [i64]),
    Size(usize),
}

impl<'a> Lists<'a> {
    /// `None` if `array` holds neither lists nor maps.
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        let (field, items, bounds): (_, &dyn Array, _) = match array.data_type() {
            DataType::List(field) => {
                let lists = array.as_list();
                (field, lists.values(), Bounds::Offsets(lists.offsets()))
            }
            DataType::LargeList(field) => {
                let lists = array.as_list();
                (field, lists.values(), Bounds::LargeOffsets(lists.offsets()))
            }
            DataType::ListView(field) => {
                let lists = array.as_list_view();
                (field, lists.values(), Bounds::Views(lists.offsets(), lists.sizes()))
            }
            DataType::LargeListView(field) => {
                let lists = array.as_list_view();
                (field, lists.values(), Bounds::LargeViews(lists.offsets(), lists.sizes()))
            }
            DataType::FixedSizeList(field, size) => {
                (field, array.as_fixed_size_list().values(), Bounds::Size(*size as usize))
            }
            DataType::Map(field, _) => {
                (field, array.as_map().entries(), Bounds::Offsets(array.as_map().offsets()))
            }
            _ => return None,
        };
        Some(Self { field, items, bounds })
    }

    /// The items of the list at `row`.
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        let sized = |start: usize, size: usize| start..start + size;
        match self.bounds {
            Bounds::Offsets(all) => all[row].as_usize()..all[row + 1].as_usize(),
            Bounds::LargeOffsets(all) => all[row].as_usize()..all[row + 1].as_usize(),
            Bounds::Views(starts, sizes) => sized(starts[row].as_usize(), sizes[row].as_usize()),
            Bounds::LargeViews(starts, sizes) => {
                sized(starts[row].as_usize(), sizes[row].as_usize())
            }
            Bounds::Size(size) => sized(row * size, size),
        }
    }
}
