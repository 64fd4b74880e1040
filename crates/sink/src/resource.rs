//! What a write knows about one resource: its columns, and the folder that they allow.

use arrow_schema::SchemaRef;
use bucketline_core::{Error, ErrorKind, Result};
use bucketline_layout::hive;
use bucketline_manifest::Column;
use bucketline_schema::{Chunk, column_change, type_name};

use crate::plan::{Plan, Route};

const DATE_KEY: &str = "dt";
const SPARE_DATE_KEY: &str = "run_dt";

#[derive(Clone, Default)]
pub(crate) struct Resource {
    /// Declared, or that of the first batch.
    pub schema: Option<SchemaRef>,
    /// Fixed by the first rows.
    pub route: Option<Route>,
    /// JSON records passed through, so `schema` may not describe the objects.
    has_json: bool,
    /// Some JSON record has a `dt` key, though the first ones lack it.
    pub has_date: bool,
    pub is_closed: bool,
}

impl Resource {
    pub fn with_date() -> Self {
        Self { has_date: true, ..Self::default() }
    }

    /// Fixes the columns, or checks that they are those already fixed.
    pub fn declare(&mut self, name: &str, schema: &SchemaRef, plan: &Plan) -> Result<()> {
        if let Some(known) = &self.schema {
            let drift = |it| Error::drift(format!("the columns changed inside one write: {it}"));
            return column_change(known, schema).map(drift).map_or(Ok(()), Err);
        }
        self.schema = Some(schema.clone());
        self.check_route(name, plan, None).map(drop)
    }

    /// Checks that `chunk` fits the resource, and says where it goes. This reads all of a JSON
    /// chunk.
    pub fn admit(&mut self, name: &str, chunk: &Chunk, plan: &Plan) -> Result<Route> {
        let route = match (chunk, &self.route) {
            (Chunk::Batch(_), Some(route)) => return Ok(route.clone()),
            _ => self.check_route(name, plan, Some(chunk)).inspect_err(|error| {
                self.has_date |= error.kind() == ErrorKind::Drift;
            })?,
        };
        self.has_json |= matches!(chunk, Chunk::Json(_));
        Ok(self.route.insert(route).clone())
    }

    /// The columns for the manifest, if all records are typed.
    pub fn columns(&self) -> Option<Vec<Column>> {
        let fields = self.schema.as_ref().filter(|_| !self.has_json)?.fields().iter();
        Some(fields.map(|f| Column { name: f.name().clone(), type_name: type_name(f) }).collect())
    }

    /// Readers replace a column with the `key=value` folder of the same name, so none may match.
    fn check_route(&self, name: &str, plan: &Plan, chunk: Option<&Chunk>) -> Result<Route> {
        let has_column = |key: &str| {
            let mut declared = self.schema.iter().flat_map(|schema| schema.fields());
            declared.any(|field| field.name().eq_ignore_ascii_case(key))
                || chunk.is_some_and(|chunk| chunk.has_column(key))
        };
        let route = match &self.route {
            Some(route) => route.clone(),
            None if plan.has_default_partition() && (self.has_date || has_column(DATE_KEY)) => {
                plan.route(name, SPARE_DATE_KEY)?
            }
            None => plan.route(name, DATE_KEY)?,
        };
        let keys = hive::columns(&format!("{}/", route.partition));
        match keys.into_iter().map(|(key, _)| key).find(|key| has_column(key)) {
            None => Ok(route),
            Some(key) if plan.has_default_partition() && key == DATE_KEY => {
                Err(Error::drift("a `dt` column appeared after the folder was named `dt=`"))
            }
            Some(key) => Err(collision(&key, &key)),
        }
    }
}

pub(crate) fn collision(column: &str, key: &str) -> Error {
    Error::config(format!(
        "readers would overwrite the column `{column}` with the folder `{key}=`: choose another \
         key with --partition, or move the column there with --partition-by {column}"
    ))
}
