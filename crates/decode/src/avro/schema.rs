//! The schema that a file was written with.

use std::{collections::HashMap, sync::Arc};

use arrow_schema::{DECIMAL256_MAX_PRECISION, DataType, TimeUnit};
use bucketline_schema::{AVRO_NAME_KEY, JSON_TEXT_KEY, Kind, MAX_DECIMAL_DIGITS, UTC};
use serde_json::Value;

/// About the decoded bytes of a number, or of the offset of a string or a list.
const SLOT: u64 = 8;

type Result<T> = std::result::Result<T, String>;

/// A type, with its size once each name in it is written out. That can be far more than its text.
pub(super) struct Type {
    pub form: Form,
    /// The levels of records, arrays and maps.
    pub depth: usize,
    /// The types that it is made of.
    pub parts: u64,
    /// The decoded bytes that a value takes even if it is null.
    pub width: u64,
}

/// How values are stored, and what they become.
pub(super) enum Form {
    Null,
    Boolean,
    Int(DataType),
    Long(DataType),
    /// So many bytes.
    Fixed(usize, DataType),
    /// A length, and so many bytes.
    Sized(Kind),
    Duration,
    Enum(Vec<String>),
    Record(Vec<(String, Arc<Type>)>),
    Array(Arc<Type>),
    /// An array of records that are a key and a value.
    Map(Arc<Type>),
    Union(Vec<Arc<Type>>),
}

impl Type {
    /// Gives a record. Values that are not records become the column `value`, as in JSON.
    pub fn parse(text: &[u8], max_depth: usize) -> Result<Arc<Self>> {
        let json = serde_json::from_slice(text).map_err(invalid)?;
        let mut parser = Parser { named: HashMap::new(), max_depth };
        let all = parser.parse(&json, "")?;
        match all.form {
            Form::Record(_) => Ok(all),
            _ => parser.measure(Form::Record(vec![("value".into(), all)])),
        }
    }
}

struct Parser {
    /// By their full names. A record is entered once it is complete.
    named: HashMap<String, Arc<Type>>,
    max_depth: usize,
}

impl Parser {
    fn parse(&mut self, json: &Value, space: &str) -> Result<Arc<Type>> {
        let name = match (json, &json["type"]) {
            (Value::Array(branches), _) => {
                let branches = branches.iter().map(|branch| self.parse(branch, space));
                let branches = branches.collect::<Result<_>>()?;
                return self.measure(Form::Union(branches));
            }
            (Value::String(name), _) | (_, Value::String(name)) => name.as_str(),
            (_, Value::Null) => return Err(invalid("a type is missing")),
            (_, inner) => return self.parse(inner, space),
        };
        let form = match name {
            "record" | "error" | "enum" | "fixed" if json.is_object() => {
                return self.define(name, json, space);
            }
            "array" if json.is_object() => Form::Array(self.parse(&json["items"], space)?),
            "map" if json.is_object() => {
                let key = self.measure(Form::Sized(Kind::Plain(DataType::Utf8)))?;
                let pair = vec![
                    ("key".into(), key),
                    ("value".into(), self.parse(&json["values"], space)?),
                ];
                Form::Map(self.measure(Form::Record(pair))?)
            }
            _ => match primitive(name, json, decimal(json)?) {
                Some(form) => form,
                None => return self.look_up(name, space),
            },
        };
        self.measure(form)
    }

    fn look_up(&self, name: &str, space: &str) -> Result<Arc<Type>> {
        let found = self.named.get(&full_name(name, space)).or_else(|| self.named.get(name));
        found.cloned().ok_or_else(|| invalid(format!("{name:.80} is unknown, or contains itself")))
    }

    fn define(&mut self, sort: &str, json: &Value, space: &str) -> Result<Arc<Type>> {
        let lacks = |what| invalid(format!("a {sort} lacks its {what}"));
        let name = json["name"].as_str().ok_or_else(|| lacks("name"))?;
        let name = full_name(name, json["namespace"].as_str().unwrap_or(space));
        let form = match sort {
            "fixed" => fixed(json, decimal(json)?).ok_or_else(|| lacks("size"))?,
            "enum" => Form::Enum(
                serde_json::from_value(json["symbols"].clone()).map_err(|_| lacks("symbols"))?,
            ),
            _ => {
                let space = name.rsplit_once('.').map_or("", |(space, _)| space);
                let fields = json["fields"].as_array().ok_or_else(|| lacks("fields"))?;
                let fields = fields.iter().map(|field| {
                    let name = field[AVRO_NAME_KEY].as_str().or(field["name"].as_str());
                    let name = name.ok_or_else(|| lacks("fields' names"))?;
                    Ok((name.into(), self.parse(&field["type"], space)?))
                });
                Form::Record(fields.collect::<Result<_>>()?)
            }
        };
        let defined = self.measure(form)?;
        self.named.insert(name, defined.clone());
        Ok(defined)
    }

    fn measure(&self, form: Form) -> Result<Arc<Type>> {
        let (inner, levels): (Vec<&Type>, _) = match &form {
            Form::Record(fields) => (fields.iter().map(|(_, it)| &**it).collect(), 1),
            Form::Array(item) => (vec![item], 1),
            Form::Map(pair) => (vec![pair], 0),
            Form::Union(branches) => (branches.iter().map(|it| &**it).collect(), 0),
            _ => (Vec::new(), 0),
        };
        let sum = |of: fn(&Type) -> u64| inner.iter().map(|it| of(it)).fold(0, u64::saturating_add);
        let width = match form {
            Form::Record(_) => sum(|it| it.width).max(SLOT),
            Form::Union(_) => inner.iter().map(|it| it.width).fold(SLOT, u64::max),
            Form::Fixed(size, _) => SLOT.max(size as u64),
            _ => SLOT,
        };
        let depth = inner.iter().map(|it| it.depth).max().unwrap_or(0) + levels;
        if depth > self.max_depth {
            return Err(crate::stored::too_deep(self.max_depth));
        }
        Ok(Arc::new(Type { depth, parts: sum(|it| it.parts).saturating_add(1), width, form }))
    }
}

fn invalid(cause: impl std::fmt::Display) -> String {
    format!("its Avro schema is invalid: {cause}")
}

fn full_name(name: &str, space: &str) -> String {
    if space.is_empty() || name.contains('.') { name.into() } else { format!("{space}.{name}") }
}

/// A logical type that is unknown leaves the values as they are stored.
fn primitive(name: &str, json: &Value, decimal: Option<DataType>) -> Option<Form> {
    Some(match (name, json["logicalType"].as_str().unwrap_or("")) {
        ("null", _) => Form::Null,
        ("boolean", _) => Form::Boolean,
        ("int", "date") => Form::Int(DataType::Date32),
        ("int", "time-millis") => Form::Int(DataType::Time32(TimeUnit::Millisecond)),
        ("int", _) => Form::Int(DataType::Int32),
        ("long", "time-micros") => Form::Long(DataType::Time64(TimeUnit::Microsecond)),
        ("long", "") if json["arrowTimeUnit"] == "nanosecond" => {
            Form::Long(timestamp("timestamp-nanos")?)
        }
        ("long", logical) => Form::Long(timestamp(logical).unwrap_or(DataType::Int64)),
        ("float", _) => Form::Fixed(4, DataType::Float32),
        ("double", _) => Form::Fixed(8, DataType::Float64),
        ("bytes", _) => Form::Sized(Kind::Plain(decimal.unwrap_or(DataType::Binary))),
        ("string", _) if json[JSON_TEXT_KEY] == true => Form::Sized(Kind::Json),
        ("string", _) => Form::Sized(Kind::Plain(DataType::Utf8)),
        _ => return None,
    })
}

fn fixed(json: &Value, decimal: Option<DataType>) -> Option<Form> {
    let size = u32::try_from(json["size"].as_u64()?).ok()?;
    let stored = DataType::FixedSizeBinary(size.try_into().ok()?);
    Some(match size {
        12 if json["logicalType"] == "duration" => Form::Duration,
        _ => Form::Fixed(size as usize, decimal.unwrap_or(stored)),
    })
}

fn timestamp(logical: &str) -> Option<DataType> {
    let local = logical.strip_prefix("local-");
    let unit = match local.unwrap_or(logical) {
        "timestamp-millis" => TimeUnit::Millisecond,
        "timestamp-micros" => TimeUnit::Microsecond,
        "timestamp-nanos" => TimeUnit::Nanosecond,
        _ => return None,
    };
    Some(DataType::Timestamp(unit, local.is_none().then(|| UTC.into())))
}

/// As bytes a decimal would lose its scale, so one that no column can hold is refused. BigQuery
/// declares one digit more than a column has, which hardly any of its values use.
fn decimal(json: &Value) -> Result<Option<DataType>> {
    if json["logicalType"] != "decimal" || !matches!(json["type"].as_str(), Some("bytes" | "fixed"))
    {
        return Ok(None);
    }
    let number = |key: &str, default: u8| match &json[key] {
        Value::Null => Some(default.into()),
        Value::String(digits) => digits.parse().ok(),
        other => other.as_i64(),
    };
    let digits = number("precision", MAX_DECIMAL_DIGITS).filter(|&digits| digits > 0);
    let digits = digits.map(|digits| digits.min(DECIMAL256_MAX_PRECISION.into()) as u8);
    let scale = number("scale", 0).and_then(|scale| i8::try_from(scale).ok());
    match digits.zip(scale).filter(|&(digits, scale)| scale <= digits as i8) {
        Some((digits @ ..=MAX_DECIMAL_DIGITS, scale)) => {
            Ok(Some(DataType::Decimal128(digits, scale)))
        }
        Some((digits, scale)) => Ok(Some(DataType::Decimal256(digits, scale))),
        None => Err(format!(
            "its Avro schema has a decimal of precision {} and scale {}, but the precision must be \
             at least 1, and the scale no more than that or {DECIMAL256_MAX_PRECISION}",
            json["precision"], json["scale"]
        )),
    }
}
