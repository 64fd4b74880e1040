//! Booleans, integers and floats. Each is held as the `i64` that its bits make.

use std::borrow::Cow;

use arrow_array::{Array, cast::AsArray};
use arrow_buffer::{ArrowNativeType, i256};
use arrow_schema::DataType;
use bucketline_core::Result;
use fearless_simd::{Level, dispatch};
use parquet::{
    basic::{Encoding, SortOrder, Type},
    file::statistics::{Statistics, ValueStatistics},
    schema::types::ColumnDescriptor,
};

use super::{
    Values,
    table::{Key, Secret, Table},
    too_many_digits,
    worth::{Growth, STEP},
};
use crate::{
    parquet::snappy::Grain,
    parquet::{delta::write_deltas, packing::pack, shape::Rows},
};

pub(super) struct Numbers {
    stored: Type,
    is_unsigned: bool,
    open: Vec<i64>,
    distinct: Vec<i64>,
    /// While the dictionary pays.
    table: Option<Table<Bits>>,
    /// The open values in the dictionary, and the values of earlier pages that are in it.
    indices: Vec<u32>,
    paged: usize,
    /// What the first integers took each as deltas.
    delta_bits: Option<f64>,
    /// The least and the greatest `rank`.
    bounds: (i64, i64),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
struct Bits(i64);

impl Key for Bits {
    #[inline(always)]
    fn hash(self, secret: &Secret) -> usize {
        secret.hash(self.0 as u64, 0) as usize
    }
}

impl Numbers {
    pub(super) fn new(leaf: &ColumnDescriptor) -> Self {
        let stored = leaf.physical_type();
        Self {
            stored,
            is_unsigned: leaf.sort_order() == SortOrder::UNSIGNED && stored != Type::BOOLEAN,
            open: Vec::new(),
            distinct: Vec::new(),
            table: (stored != Type::BOOLEAN).then(Table::default),
            indices: Vec::new(),
            paged: 0,
            delta_bits: None,
            bounds: (i64::MAX, i64::MIN),
        }
    }

    fn is_float(&self) -> bool {
        matches!(self.stored, Type::FLOAT | Type::DOUBLE)
    }

    fn is_narrow(&self) -> bool {
        matches!(self.stored, Type::INT32 | Type::FLOAT)
    }

    fn size_of(&self, count: usize) -> usize {
        match self.stored {
            Type::BOOLEAN => count.div_ceil(8),
            _ => count * if self.is_narrow() { 4 } else { 8 },
        }
    }

    /// Turns bits into an integer that sorts as their value does, and back.
    fn rank(&self) -> impl Fn(i64) -> i64 + use<> {
        let always = if self.is_unsigned { i64::MIN } else { 0 };
        let if_negative = if self.is_float() { i64::MAX } else { 0 };
        move |bits| bits ^ always ^ (bits >> 63 & if_negative)
    }

    fn bounds_with(&self, values: &[i64]) -> (i64, i64) {
        // Each lane has its own, so that no comparison waits for the one before.
        let (rank, mut least, mut most) = (self.rank(), [self.bounds.0; 16], [self.bounds.1; 16]);
        let (groups, rest) = values.as_chunks::<16>();
        dispatch!(Level::new(), _ => for group in groups {
            for lane in 0..16 {
                least[lane] = least[lane].min(rank(group[lane]));
                most[lane] = most[lane].max(rank(group[lane]));
            }
        });
        let rest = rest.iter().map(|&bits| rank(bits));
        (
            rest.clone().chain(least).fold(i64::MAX, i64::min),
            rest.chain(most).fold(i64::MIN, i64::max),
        )
    }

    fn plain(&self, values: &[i64]) -> Vec<u8> {
        match self.stored {
            Type::BOOLEAN => {
                let mut bytes = Vec::new();
                pack(&values.iter().map(|&it| it as u16).collect::<Vec<_>>(), 1, &mut bytes);
                bytes
            }
            _ if self.is_narrow() => {
                values.iter().flat_map(|&it| (it as i32).to_le_bytes()).collect()
            }
            _ => values.iter().map(|it| it.to_le_bytes()).collect::<Vec<_>>().into_flattened(),
        }
    }

    fn deltas(&self, values: &[i64]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size_of(values.len()) / 2);
        write_deltas(values, self.is_narrow(), &mut bytes);
        bytes
    }

    fn extend<T: ArrowNativeType>(
        &mut self,
        array: &dyn Array,
        rows: &Rows,
        bits: impl Fn(T) -> i64,
    ) {
        let data = array.to_data();
        let values = data.buffer::<T>(0);
        match rows {
            Rows::Span(span) => self.open.extend(values[span.clone()].iter().map(|&it| bits(it))),
            Rows::Listed(rows) => self.open.extend(rows.iter().map(|&row| bits(values[row]))),
        }
    }

    /// Decimals of few digits are stored narrower than Arrow has them, and Arrow checks no digits.
    fn extend_decimals<T: ArrowNativeType>(
        &mut self,
        array: &dyn Array,
        rows: &Rows,
        widen: impl Fn(T) -> Option<i128>,
    ) -> Result<()> {
        let (start, most) =
            (self.open.len(), if self.is_narrow() { i32::MAX.into() } else { i64::MAX });
        let fitting =
            |wide: i128| i64::try_from(wide).ok().filter(|it| (-most..=most).contains(it));
        self.extend(array, rows, |value| widen(value).and_then(fitting).unwrap_or(i64::MIN));
        match self.open[start..].contains(&i64::MIN) {
            true => Err(too_many_digits(array)),
            false => Ok(()),
        }
    }

    /// Looks the open values up, as long as the dictionary pays.
    fn look_up(&mut self, mut table: Table<Bits>, total: Option<usize>) -> Option<Table<Bits>> {
        let first = self.open.chunks(2 * STEP).next()?;
        if !self.is_float() && self.delta_bits.is_none() {
            self.delta_bits = Some((8 * self.deltas(first).len()) as f64 / first.len() as f64);
        }
        let secret = Secret::get();
        for values in self.open.chunks(STEP) {
            let mut step = [0; STEP];
            for (index, &value) in step.iter_mut().zip(values) {
                *index = table.index(
                    (Bits(value), &secret),
                    &mut self.distinct,
                    |_, _| true,
                    |all| {
                        all.push(value);
                        all.len() as u32 - 1
                    },
                );
            }
            self.indices.extend_from_slice(&step[..values.len()]);
            let (seen, distinct) = (self.paged + self.indices.len(), self.distinct.len());
            let growth = Growth { seen, distinct, bytes: self.size_of(distinct), total };
            if !growth.pays() || self.delta_bits.is_some_and(|bits| !growth.beats(bits)) {
                return None;
            }
        }
        Some(table)
    }

    fn typed<T>(&self, nulls: u64, value: impl Fn(i64) -> T) -> ValueStatistics<T> {
        let (least, most) = self.bounds;
        let bound = |rank| (least <= most).then(|| value(self.rank()(rank)));
        ValueStatistics::new(bound(least), bound(most), None, Some(nulls), false)
            .with_backwards_compatible_min_max(!self.is_unsigned && !self.is_float())
    }
}

/// Readers disagree on where NaN sorts, so a column that has one gets no bounds.
fn unless_nan<T: Copy + Into<f64>>(bounds: ValueStatistics<T>) -> ValueStatistics<T> {
    let is_nan = |bound: Option<&T>| bound.is_some_and(|&it| it.into().is_nan());
    match is_nan(bounds.min_opt()) || is_nan(bounds.max_opt()) {
        true => ValueStatistics::new(None, None, None, bounds.null_count_opt(), false),
        false => bounds.with_nan_count(Some(0)),
    }
}

impl Values for Numbers {
    fn push(&mut self, array: &dyn Array, rows: &Rows) -> Result<()> {
        match array.data_type() {
            DataType::Boolean => {
                let bits = array.as_boolean().values();
                self.open.extend(rows.iter().map(|row| i64::from(bits.value(row))));
            }
            DataType::Int8 => self.extend(array, rows, <i8>::into),
            DataType::Int16 => self.extend(array, rows, <i16>::into),
            DataType::UInt8 => self.extend(array, rows, <u8>::into),
            DataType::UInt16 => self.extend(array, rows, <u16>::into),
            DataType::Decimal32(..) => {
                self.extend_decimals(array, rows, |it: i32| Some(it.into()))?
            }
            DataType::Decimal64(..) => {
                self.extend_decimals(array, rows, |it: i64| Some(it.into()))?
            }
            DataType::Decimal128(..) => self.extend_decimals(array, rows, Some)?,
            DataType::Decimal256(..) => self.extend_decimals(array, rows, i256::to_i128)?,
            _ if self.is_narrow() => self.extend(array, rows, <i32>::into),
            _ => self.extend(array, rows, |bits: i64| bits),
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.open.len()
    }

    fn plain_size(&self) -> usize {
        self.size_of(self.open.len())
    }

    fn direct(&mut self) -> (Encoding, Cow<'_, [u8]>) {
        self.bounds = self.bounds_with(&self.open);
        // A block of deltas is padded, which a few integers do not make up for.
        match matches!(self.stored, Type::INT32 | Type::INT64) && self.open.len() >= 16 {
            true => (Encoding::DELTA_BINARY_PACKED, self.deltas(&self.open).into()),
            false => (Encoding::PLAIN, self.plain(&self.open).into()),
        }
    }

    fn clear(&mut self) {
        self.paged += self.indices.len();
        self.indices.clear();
        self.open.clear();
    }

    fn statistics(&mut self, nulls: u64) -> Statistics {
        self.bounds = self.bounds_with(&self.distinct);
        match self.stored {
            Type::BOOLEAN => self.typed(nulls, |bits| bits != 0).into(),
            Type::INT32 => self.typed(nulls, |bits| bits as i32).into(),
            Type::FLOAT => unless_nan(self.typed(nulls, |bits| f32::from_bits(bits as u32))).into(),
            Type::DOUBLE => {
                unless_nan(self.typed(nulls, |bits| f64::from_bits(bits as u64))).into()
            }
            _ => self.typed(nulls, |bits| bits).into(),
        }
    }

    fn memory_size(&self) -> usize {
        let table = self.table.as_ref().map_or(0, Table::memory_size);
        8 * (self.open.capacity() + self.distinct.capacity()) + 4 * self.indices.capacity() + table
    }

    fn grain(&self) -> Grain {
        if self.stored == Type::DOUBLE { Grain::Doubles } else { Grain::Bytes }
    }

    fn index(&mut self, is_only_page: bool) -> Option<&[u32]> {
        let table = self.table.take()?;
        self.table = self.look_up(table, is_only_page.then_some(self.open.len()));
        if self.table.is_none() {
            self.indices = Vec::new();
            self.distinct.truncate(if self.paged == 0 { 0 } else { usize::MAX });
        }
        self.table.is_some().then_some(&self.indices)
    }

    fn dictionary(&self) -> (usize, Cow<'_, [u8]>) {
        (self.distinct.len(), self.plain(&self.distinct).into())
    }

    fn dictionary_size(&self) -> usize {
        self.size_of(self.distinct.len())
    }
}
