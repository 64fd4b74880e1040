//! What ends a file: its schema, and where its row groups are.

use std::sync::Arc;

use arrow_schema::Schema;
use parquet::{
    arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata, parquet_to_arrow_schema},
    errors::Result,
    file::{
        metadata::{
            FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
        },
        properties::WriterProperties,
    },
    schema::types::SchemaDescPtr,
};

/// The bytes for one leaf of the schema or of a row group.
const LEAF_BYTES: usize = 80;
const CREATED_BY: &str = concat!("bucketline version ", env!("CARGO_PKG_VERSION"));

pub(super) struct Footer {
    pub layout: SchemaDescPtr,
    pub groups: Vec<RowGroupMetaData>,
    /// The Arrow schema, if the layout alone would give readers another.
    arrow: Option<Vec<KeyValue>>,
}

impl Footer {
    pub(super) fn new(schema: &Schema) -> Result<Self> {
        let layout = Arc::new(ArrowSchemaConverter::new().convert(schema)?);
        let mut properties = WriterProperties::default();
        if !parquet_to_arrow_schema(&layout, None).is_ok_and(|implied| implied == *schema) {
            add_encoded_arrow_schema_to_metadata(schema, &mut properties);
        }
        Ok(Self { layout, groups: Vec::new(), arrow: properties.key_value_metadata().cloned() })
    }

    /// An estimate, with one more row group.
    pub(super) fn size(&self) -> usize {
        let arrow = self.arrow.iter().flatten().flat_map(|pair| &pair.value).map(String::len);
        LEAF_BYTES * self.layout.num_columns() * (self.groups.len() + 2) + arrow.sum::<usize>()
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        let rows = self.groups.iter().map(RowGroupMetaData::num_rows).sum();
        let file =
            FileMetaData::new(1, rows, Some(CREATED_BY.into()), self.arrow, self.layout, None);
        let mut bytes = Vec::new();
        ParquetMetaDataWriter::new(&mut bytes, &ParquetMetaData::new(file, self.groups))
            .finish()?;
        Ok(bytes)
    }
}
