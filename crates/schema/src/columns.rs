use std::{fmt, sync::Arc};

use arrow_schema::{Fields, Schema, SchemaRef};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{Kind, OnDrift, Overrides, Seen, Shape, spelling::Name};

const VERSION: u32 = 1;

/// One resolved column.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type.
    pub kind: Kind,
    /// What decided its type.
    pub rule: Rule,
}

/// What decided a column's type, and so what becomes of a value that does not fit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The values so far did. The type widens.
    Inferred,
    /// The user did. The value is an error.
    Asked,
    /// An earlier write did. The value is rescued, unless the policy is [`OnDrift::Fail`].
    Published,
}

/// The types that records are decoded to. Two are equal when their Arrow schemas are.
///
/// The serialized form is versioned, and holds the names and types. It reads back as published.
#[derive(Clone)]
pub struct Columns(Arc<Resolved>);

struct Resolved {
    columns: Vec<Column>,
    arrow: SchemaRef,
    shape: Shape,
    overrides: Overrides,
    on_drift: OnDrift,
}

impl Columns {
    pub(crate) fn new(
        columns: Vec<Column>,
        shape: Shape,
        overrides: Overrides,
        on_drift: OnDrift,
    ) -> Self {
        let fields: Fields = columns.iter().map(|it| it.kind.field(&it.name)).collect();
        Self(Arc::new(Resolved {
            columns,
            arrow: Schema::new(fields).into(),
            shape,
            overrides,
            on_drift,
        }))
    }

    /// The columns, in order.
    pub fn as_slice(&self) -> &[Column] {
        &self.0.columns
    }

    /// The schema of decoded batches.
    pub fn arrow(&self) -> SchemaRef {
        self.0.arrow.clone()
    }

    /// A line of `name: type` for each column, as [`Overrides::from_schema_text`] reads it.
    pub fn to_text(&self) -> String {
        self.as_slice().iter().map(|it| format!("{}: {}\n", Name(&it.name), it.kind)).collect()
    }

    /// The policy for values that fit no published type, and for columns that are not among these.
    pub fn on_drift(&self) -> OnDrift {
        self.0.on_drift
    }

    /// The types that the user asked for, also of columns that have not been met.
    pub fn overrides(&self) -> &Overrides {
        &self.0.overrides
    }

    /// Whether the inferred `column` would have the same type had `more` been observed too.
    pub fn admits(&self, column: &Column, more: Seen) -> bool {
        self.0.shape.keeps(&column.name, more, &column.kind)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    columns: Vec<StoredColumn>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    r#type: String,
}

impl Serialize for Columns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let store =
            |it: &Column| StoredColumn { name: it.name.clone(), r#type: it.kind.to_string() };
        let columns = self.as_slice().iter().map(store).collect();
        Stored { version: VERSION, columns }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Columns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { version, columns } = Stored::deserialize(deserializer)?;
        if version != VERSION {
            return Err(D::Error::custom(format!("columns of the unknown version {version}")));
        }
        let columns = columns.into_iter().map(|StoredColumn { name, r#type }| {
            let kind = r#type.parse().map_err(D::Error::custom)?;
            Ok(Column { name, kind, rule: Rule::Published })
        });
        let (shape, overrides, on_drift) = Default::default();
        Ok(Self::new(columns.collect::<Result<_, _>>()?, shape, overrides, on_drift))
    }
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.0.arrow == other.0.arrow
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
