use std::{fmt, sync::Arc};

use arrow_schema::{Fields, Schema, SchemaRef};

use crate::{Kind, Overrides, Shape, spelling::Name};

/// One resolved column.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type.
    pub kind: Kind,
    /// Whether the user chose the type, so that a value that does not fit it is an error.
    pub asked: bool,
}

/// The types that records are decoded to. Two are equal when their Arrow schemas are.
#[derive(Clone)]
pub struct Columns(Arc<Resolved>);

struct Resolved {
    columns: Vec<Column>,
    arrow: SchemaRef,
    shape: Shape,
    overrides: Overrides,
}

impl Columns {
    pub(crate) fn new(columns: Vec<Column>, shape: Shape, overrides: Overrides) -> Self {
        let fields: Fields = columns.iter().map(|it| it.kind.field(&it.name)).collect();
        Self(Arc::new(Resolved { columns, arrow: Schema::new(fields).into(), shape, overrides }))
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

    /// Whether the types would be the same had `more` been observed too.
    pub fn admits(&self, more: Shape) -> bool {
        let mut shape = self.0.shape.clone();
        shape.merge(more).and_then(|()| shape.resolve(&self.0.overrides)).as_ref() == Ok(self)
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
