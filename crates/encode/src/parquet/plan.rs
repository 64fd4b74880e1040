//! Chooses each column's encoding for a row group, by trying its first rows.
//!
//! Only what warehouses read is used: version 1 pages with plain, dictionary or delta-integer
//! values.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    basic::{Compression, Encoding, Type},
    errors::Result,
    file::{
        metadata::ColumnChunkMetaData,
        properties::{WriterProperties, WriterPropertiesBuilder},
        statistics::Statistics,
    },
    schema::types::SchemaDescriptor,
};

use super::group::RowGroup;

/// The most rows that are tried.
const SAMPLE_ROWS: usize = 4096;
const PAGE_BYTES: usize = 256 << 10;
/// The values in the open pages of all columns together.
const OPEN_VALUES: usize = 2_000_000;
/// In fewer rows than this, dictionaries take more room than they save.
const FEW_ROWS: usize = 100;

/// How the columns of a row group are written.
pub(super) struct Plan {
    settings: WriterProperties,
    /// For each leaf, the share that is expected to remain after compression.
    ratios: Vec<f64>,
}

impl Plan {
    pub(super) fn open(&self, schema: &SchemaRef, layout: &SchemaDescriptor) -> Result<RowGroup> {
        Ok(RowGroup::new(schema, layout, self.settings.clone())?.with_ratios(self.ratios.clone()))
    }
}

/// Opens a row group for too few rows to choose from.
pub(super) fn untried(
    schema: &SchemaRef,
    layout: &SchemaDescriptor,
    codec: Compression,
    rows: usize,
) -> Result<RowGroup> {
    let texts = layout.columns().iter().filter(|leaf| leaf.physical_type() == Type::BYTE_ARRAY);
    let settings = texts.fold(without_dictionaries(layout, codec), |settings, leaf| {
        settings.set_column_dictionary_enabled(leaf.path().clone(), rows >= FEW_ROWS)
    });
    RowGroup::new(schema, layout, settings.build())
}

/// A plan that suits `batches`.
pub(super) fn suited(
    schema: &SchemaRef,
    layout: &SchemaDescriptor,
    codec: Compression,
    batches: &[RecordBatch],
) -> Result<Plan> {
    let sample = first_rows(batches);
    let attempt = |settings: WriterPropertiesBuilder| -> Result<Vec<_>> {
        let mut group = RowGroup::new(schema, layout, settings.build())?;
        group.write(&sample)?;
        Ok(group.close()?.iter().map(|chunk| chunk.close().metadata.clone()).collect())
    };
    let mut settings = without_dictionaries(layout, codec);
    let trials = attempt(defaults(codec))?.into_iter().zip(attempt(settings.clone())?);
    let trials: Vec<_> = trials.map(|(indexed, direct)| Trial { indexed, direct }).collect();

    settings = settings.set_data_page_row_count_limit(page_rows(&trials, &sample));

    let mut spare: i64 = trials.iter().map(Trial::spare_bytes).sum();
    let mut ratios = Vec::with_capacity(trials.len());
    for trial in &trials {
        let path = trial.direct.column_path().clone();
        if let Some(cost) = trial.delta_cost().filter(|&cost| cost <= spare) {
            spare -= cost;
            ratios.push(ratio(&trial.direct));
        } else if trial.dictionary_pays() {
            settings = settings.set_column_dictionary_enabled(path, true);
            ratios.push(ratio(&trial.indexed));
        } else if let Some(gain) = trial.poor_snappy_gain().filter(|&gain| gain <= spare) {
            spare -= gain;
            settings = settings.set_column_compression(path, Compression::UNCOMPRESSED);
            ratios.push(1.0);
        } else {
            ratios.push(ratio(&trial.direct));
        }
    }
    Ok(Plan { settings: settings.build(), ratios })
}

fn defaults(codec: Compression) -> WriterPropertiesBuilder {
    WriterProperties::builder().set_compression(codec).set_data_page_size_limit(PAGE_BYTES)
}

/// Nulls take next to no room in an open page, whereas each finished page has a fixed cost.
fn page_rows(trials: &[Trial], sample: &[RecordBatch]) -> usize {
    let rows: usize = sample.iter().map(RecordBatch::num_rows).sum();
    let values: i64 = trials.iter().map(Trial::values).sum();
    (OPEN_VALUES / (values as usize / rows.max(1)).max(1)).clamp(1024, 20_000)
}

fn without_dictionaries(layout: &SchemaDescriptor, codec: Compression) -> WriterPropertiesBuilder {
    let integers = layout.columns().iter();
    let integers =
        integers.filter(|leaf| matches!(leaf.physical_type(), Type::INT32 | Type::INT64));
    integers.fold(defaults(codec).set_dictionary_enabled(false), |settings, leaf| {
        settings.set_column_encoding(leaf.path().clone(), Encoding::DELTA_BINARY_PACKED)
    })
}

fn first_rows(batches: &[RecordBatch]) -> Vec<RecordBatch> {
    let mut wanted = SAMPLE_ROWS;
    let slices = batches.iter().map_while(|batch| {
        let rows = batch.num_rows().min(wanted);
        wanted -= rows;
        (rows > 0).then(|| batch.slice(0, rows))
    });
    slices.collect()
}

fn ratio(column: &ColumnChunkMetaData) -> f64 {
    column.compressed_size() as f64 / column.uncompressed_size().max(1) as f64
}

/// The sample of one leaf column, written with a dictionary and without.
struct Trial {
    indexed: ColumnChunkMetaData,
    direct: ColumnChunkMetaData,
}

impl Trial {
    /// The stored indices. Until a chunk joins a file, they come before its dictionary.
    fn index_bytes(&self) -> i64 {
        self.indexed.dictionary_page_offset().unwrap_or(self.indexed.compressed_size())
    }

    /// The values that are not null.
    fn values(&self) -> i64 {
        let nulls = self.direct.statistics().and_then(Statistics::null_count_opt).unwrap_or(0);
        self.direct.num_values() - nulls as i64
    }

    /// The bytes that integers take more as deltas than with a dictionary that pays, if that is
    /// under a fifth. Deltas are several times faster. The dictionary counts for a third, since it
    /// grows more slowly than the row group.
    fn delta_cost(&self) -> Option<i64> {
        let is_integer = matches!(self.direct.column_type(), Type::INT32 | Type::INT64);
        let dictionary = self.indexed.compressed_size() - self.index_bytes();
        let indexed = self.index_bytes() + dictionary / 3;
        let cost = (self.direct.compressed_size() - indexed).max(0);
        (is_integer && self.dictionary_pays() && cost < indexed / 5).then_some(cost)
    }

    fn dictionary_pays(&self) -> bool {
        let distinct = self.indexed.uncompressed_size() - self.index_bytes();
        let all = match self.direct.column_type() {
            Type::INT32 => 4 * self.values(),
            Type::INT64 => 8 * self.values(),
            _ => self.direct.uncompressed_size(),
        };
        // A few repeats in the sample mean many in a row group, which is far longer.
        distinct * 10 < all * 9 && self.index_bytes() * 10 < self.direct.compressed_size() * 9
    }

    /// The bytes that may be spent on speed: 3% of the column, and what deltas save over the plain
    /// values that the dictionary holds.
    fn spare_bytes(&self) -> i64 {
        if self.dictionary_pays() {
            return self.index_bytes() * 3 / 100;
        }
        let plain = self.indexed.compressed_size() - self.index_bytes();
        let direct = self.direct.compressed_size();
        direct * 3 / 100 + (plain - direct).max(0)
    }

    /// The bytes that snappy saves, if that is under an eighth. It gives up quickly on random
    /// numbers, but spends most of a file's time on random text, such as ids.
    fn poor_snappy_gain(&self) -> Option<i64> {
        let size = self.direct.uncompressed_size();
        let gain = (size - self.direct.compressed_size()).max(0);
        let is_slow = self.direct.compression() == Compression::SNAPPY
            && self.direct.column_type() == Type::BYTE_ARRAY
            && size > 16 << 10;
        (is_slow && gain < size / 8).then_some(gain)
    }
}
