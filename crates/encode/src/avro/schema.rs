//! The Avro schema of a batch, and the Arrow types that its values are written from.

use arrow_schema::{DataType, Fields, TimeUnit};
use bucketline_core::{Error, Result};
use bucketline_schema::{AVRO_NAME_KEY, JSON_TEXT_KEY, Kind};
use serde_json::{Value, json};

use super::names::legal_names;

/// The schema's JSON, and the type to which each column is cast.
pub(super) fn describe(fields: &Fields) -> Result<(String, Vec<DataType>)> {
    let mut columns: Vec<_> = fields.iter().map(|it| (it.name().clone(), Kind::of(it))).collect();
    let schema = Records::default().record(&mut columns)?;
    Ok((schema.to_string(), columns.iter().map(|(_, kind)| kind.data_type()).collect()))
}

/// Describes kinds, and widens those that Avro lacks. Counts records, as each needs its own name.
#[derive(Default)]
struct Records(usize);

impl Records {
    fn record(&mut self, members: &mut [(String, Kind)]) -> Result<Value> {
        self.0 += 1;
        let name = format!("Record{}", self.0);
        let names = legal_names(&members.iter().map(|(name, _)| &**name).collect::<Vec<_>>());
        let fields = members.iter_mut().zip(names).map(|((original, kind), name)| {
            let in_column = |error: Error| error.context(format_args!("column {original:?}"));
            let union = self.nullable(kind).map_err(in_column)?;
            let mut field = json!({"name": name, "type": union, "default": null});
            if name != *original {
                field[AVRO_NAME_KEY] = json!(original);
            }
            if *kind == Kind::Json {
                field[JSON_TEXT_KEY] = json!(true);
            }
            Ok(field)
        });
        Ok(json!({"type": "record", "name": name, "fields": fields.collect::<Result<Value>>()?}))
    }

    fn nullable(&mut self, kind: &mut Kind) -> Result<Value> {
        let described = match kind {
            Kind::Unseen => json!("string"),
            // List items and map values have no field to carry the mark.
            Kind::Json | Kind::EmptyObject => json!({"type": "string", JSON_TEXT_KEY: true}),
            Kind::Plain(data_type) => {
                *data_type = widened(data_type);
                plain(data_type).ok_or_else(|| unsupported(&data_type.to_string()))?
            }
            Kind::List(item) => json!({"type": "array", "items": self.nullable(item)?}),
            Kind::Struct(members) => self.record(members)?,
            Kind::Map(key, value) if key.data_type() == DataType::Utf8 => {
                json!({"type": "map", "values": self.nullable(value)?})
            }
            Kind::Map(..) => return Err(unsupported("a map whose keys are not strings")),
        };
        Ok(json!(["null", described]))
    }
}

/// The nearest type that Avro has and that holds every value of `data_type`.
fn widened(data_type: &DataType) -> DataType {
    use DataType::*;
    match data_type {
        Int8 | Int16 | UInt8 | UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        FixedSizeBinary(_) => Binary,
        Date64 => Timestamp(TimeUnit::Millisecond, None),
        Time32(_) => Time32(TimeUnit::Millisecond),
        Timestamp(TimeUnit::Second, zone) => Timestamp(TimeUnit::Millisecond, zone.clone()),
        other => other.clone(),
    }
}

fn plain(data_type: &DataType) -> Option<Value> {
    use DataType::*;
    let logical = |base: &str, name: &str| json!({"type": base, "logicalType": name});
    Some(match data_type {
        Boolean => json!("boolean"),
        Int32 => json!("int"),
        Int64 => json!("long"),
        Float32 => json!("float"),
        Float64 => json!("double"),
        Utf8 => json!("string"),
        Binary => json!("bytes"),
        Decimal128(precision, scale) | Decimal256(precision, scale)
            if u8::try_from(*scale).is_ok_and(|scale| scale <= *precision) =>
        {
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
        }
        Date32 => logical("int", "date"),
        Time32(_) => logical("int", "time-millis"),
        Time64(TimeUnit::Microsecond) => logical("long", "time-micros"),
        Timestamp(unit, zone) => {
            let local = if zone.is_some() { "" } else { "local-" };
            let unit = match unit {
                TimeUnit::Nanosecond => "nanos",
                TimeUnit::Microsecond => "micros",
                _ => "millis",
            };
            logical("long", &format!("{local}timestamp-{unit}"))
        }
        _ => return None,
    })
}

pub(super) fn unsupported(what: &str) -> Error {
    Error::data(format!("Avro has no type for {what}: use --to parquet or --to ndjson"))
}
