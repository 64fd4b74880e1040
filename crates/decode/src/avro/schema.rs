use arrow_avro::{
    reader::{Decoder, DecoderMode, ReaderBuilder},
    schema::{AvroSchema, Fingerprint, SchemaStore},
};
use arrow_schema::ArrowError;
use bucketline_schema::AVRO_NAME_KEY;
use serde_json::{Value, json};

/// Follows the number of each letter of a disguised name. No Avro name may hold it.
const DISGUISE: char = '\u{7f}';

/// The bytes that are shown of the library's complaint, which may quote the whole schema.
const SHOWN: usize = 200;

/// The schema that a file was written with.
pub(super) struct Schema {
    store: SchemaStore,
    fingerprint: Fingerprint,
}

impl Schema {
    /// Values that are not records become the column `value`, as in JSON.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        Self::build(text).map_err(|cause| {
            let cause = cause.to_string();
            let cause = &cause[..cause.floor_char_boundary(SHOWN)];
            format!("its Avro schema is invalid, or has a type that contains itself: {cause}")
        })
    }

    fn build(text: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let mut json: Value = serde_json::from_slice(text)?;
        adapt(&mut json);
        if json["type"] != "record" {
            let fields = [json!({"name": "value", "type": json})];
            json = json!({"type": "record", "name": "_record", "fields": fields});
        }
        let mut store = SchemaStore::new();
        let fingerprint = store.register(AvroSchema::new(json.to_string()))?;
        let schema = Self { store, fingerprint };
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
