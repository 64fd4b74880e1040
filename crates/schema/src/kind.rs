use std::collections::HashMap;

use arrow_schema::{DataType, Field, Fields};

use crate::{JSON_TEXT_KEY, MAX_DECIMAL_DIGITS};

/// The zone of every timestamp that is inferred.
pub const UTC: &str = "UTC";

/// The type of a column or of a part of one. Every level may be null.
///
/// It prints and parses as `--type` spells it: `int64`, `list<decimal(12,2)>` and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only nulls so far. Stored as a string.
    Unseen,
    /// Only `{}` so far. Stored as JSON text.
    EmptyObject,
    /// Any JSON value, stored as its text.
    Json,
    /// An Arrow type that has no parts.
    Plain(DataType),
    /// A list.
    List(Box<Kind>),
    /// Named fields.
    Struct(Vec<(String, Kind)>),
    /// Keys and values.
    Map(Box<Kind>, Box<Kind>),
}

impl Kind {
    /// The kind of an Arrow field. Layouts of the same values, such as dictionaries, are one kind.
    pub fn of(field: &Field) -> Self {
        match Self::of_type(field.data_type()) {
            Self::Plain(DataType::Utf8) if holds_json(field) => Self::Json,
            kind => kind,
        }
    }

    fn of_type(data_type: &DataType) -> Self {
        use DataType::*;
        match data_type {
            Null => Self::Unseen,
            LargeUtf8 | Utf8View => Self::Plain(Utf8),
            LargeBinary | BinaryView => Self::Plain(Binary),
            Dictionary(_, values) => Self::of_type(values),
            Decimal32(precision, scale)
            | Decimal64(precision, scale)
            | Decimal256(precision, scale)
                if *precision <= MAX_DECIMAL_DIGITS =>
            {
                Self::Plain(Decimal128(*precision, *scale))
            }
            Timestamp(unit, Some(zone)) if &**zone == "+00:00" => {
                Self::Plain(Timestamp(*unit, Some(UTC.into())))
            }
            List(item)
            | LargeList(item)
            | ListView(item)
            | LargeListView(item)
            | FixedSizeList(item, _) => Self::List(Self::of(item).into()),
            Struct(fields) => {
                Self::Struct(fields.iter().map(|it| (it.name().clone(), Self::of(it))).collect())
            }
            Map(entries, _) => match entries.data_type() {
                Struct(pair) if pair.len() == 2 => {
                    Self::Map(Self::of(&pair[0]).into(), Self::of(&pair[1]).into())
                }
                _ => Self::Plain(data_type.clone()),
            },
            _ => Self::Plain(data_type.clone()),
        }
    }

    /// The nullable Arrow field that stores this kind.
    pub fn field(&self, name: &str) -> Field {
        let field = Field::new(name, self.data_type(), true);
        match self {
            Self::Json | Self::EmptyObject => {
                field.with_metadata(HashMap::from([(JSON_TEXT_KEY.to_owned(), "true".to_owned())]))
            }
            _ => field,
        }
    }

    /// The Arrow type that stores this kind, with the inner names that Parquet prescribes.
    pub fn data_type(&self) -> DataType {
        match self {
            Self::Unseen | Self::EmptyObject | Self::Json => DataType::Utf8,
            Self::Plain(data_type) => data_type.clone(),
            Self::List(item) => DataType::List(item.field("element").into()),
            Self::Struct(fields) => {
                DataType::Struct(fields.iter().map(|(name, kind)| kind.field(name)).collect())
            }
            Self::Map(key, value) => {
                let pair = vec![key.field("key").with_nullable(false), value.field("value")];
                let entries = Field::new_struct("key_value", Fields::from(pair), false);
                DataType::Map(entries.into(), false)
            }
        }
    }
}

/// Whether `field` is marked as JSON text.
pub(crate) fn holds_json(field: &Field) -> bool {
    field.metadata().get(JSON_TEXT_KEY).is_some_and(|mark| mark == "true")
}
