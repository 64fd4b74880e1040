use arrow_avro::{
    reader::{Decoder, DecoderMode, ReaderBuilder},
    schema::{AvroSchema, Fingerprint, SchemaStore},
};
use arrow_schema::ArrowError;
use bucketline_schema::AVRO_NAME_KEY;
use serde_json::{Value, json};

use super::extent::Extent;
use crate::{Limits, stored::too_deep};

/// About the memory that the library needs for each type of a schema.
const TYPE_SIZE: u64 = 512;
/// So many types are no burden under any limit.
const FEW_TYPES: u64 = 1000;

/// Follows the number of each letter of a disguised name. No Avro name may hold it.
const DISGUISE: char = '\u{7f}';

/// The bytes that are shown of the library's complaint, which may quote the whole schema.
const SHOWN: usize = 200;

/// The schema that a file was written with.
pub(super) struct Schema {
    store: SchemaStore,
    fingerprint: Fingerprint,
    /// The least decoded bytes of a record. A null takes one stored byte, or none.
    pub width: u64,
}

impl Schema {
    /// Values that are not records become the column `value`, as in JSON.
    pub fn parse(text: &[u8], limits: Limits) -> Result<Self, String> {
        let mut json: Value = serde_json::from_slice(text).map_err(invalid)?;
        adapt(&mut json);
        if json["type"] != "record" {
            let fields = [json!({"name": "value", "type": json})];
            json = json!({"type": "record", "name": "_record", "fields": fields});
        }
        let Extent { depth, types, width } = Extent::of(&json);
        if depth > limits.max_depth {
            return Err(too_deep(limits.max_depth));
        } else if types > (limits.max_record_size as u64 / TYPE_SIZE).max(FEW_TYPES) {
            return Err(format!(
                "its Avro schema unfolds to {types} types: raise --max-record-size"
            ));
        }
        Self::build(&json, width).map_err(invalid)
    }

    fn build(json: &Value, width: u64) -> Result<Self, ArrowError> {
        let mut store = SchemaStore::new();
        let fingerprint = store.register(AvroSchema::new(json.to_string()))?;
        let schema = Self { store, fingerprint, width };
        schema.decoder(1)?;
        Ok(schema)
    }

    pub fn decoder(&self, rows: usize) -> Result<Decoder, ArrowError> {
        ReaderBuilder::new()
            .with_decoder_mode(DecoderMode::UnframedDatum)
            .with_writer_schema_store(self.store.clone())
            .with_active_fingerprint(self.fingerprint)
            .with_batch_size(rows)
            .build_decoder()
    }
}

fn invalid(cause: impl ToString) -> String {
    let cause = cause.to_string();
    let cause = &cause[..cause.floor_char_boundary(SHOWN)];
    format!("its Avro schema is invalid, or has a type that contains itself: {cause}")
}

/// The name that [`adapt`] disguised as `name`, if it did.
pub(super) fn original_name(name: &str) -> Option<String> {
    let numbers = name.strip_suffix(DISGUISE)?.split(DISGUISE);
    numbers.map(|it| char::from_u32(it.parse().ok()?)).collect()
}

/// Gives fields their original names, in disguise, since the library refuses a name that JSON
/// escapes. Keeps UUIDs as text: the library would make them 16 bytes.
fn adapt(json: &mut Value) {
    if let Some(name) = json[AVRO_NAME_KEY].as_str() {
        let letters = name.chars().map(|it| format!("{}{DISGUISE}", u32::from(it)));
        json["name"] = letters.collect::<String>().into();
    }
    if json["logicalType"] == "uuid" && json["type"] == "string" {
        json.as_object_mut().and_then(|object| object.remove("logicalType"));
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(adapt),
        Value::Object(object) => object.values_mut().for_each(adapt),
        _ => {}
    }
}
