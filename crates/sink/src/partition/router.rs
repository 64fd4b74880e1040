//! Numbers the folders of one resource, and gives each record the number of its own.
//!
//! Batches and JSON take the same path: a batch's key columns are spelled as JSON first, so a
//! value has the same folder whatever format it came in. Only values not met before need that.

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use arrow_array::{RecordBatch, UInt64Array};
use arrow_schema::{DataType, Field};
use arrow_select::take::take_record_batch;
use bucketline_core::{Error, Result};
use bucketline_encode::json_lines;
use bucketline_layout::{Context, PartitionKey, Period, fit_folders, hive};
use bucketline_manifest::{Column, Moved};
use bucketline_schema::{Chunk, Kind, RESCUED, json, type_name};
use bytes::Bytes;
use indexmap::IndexSet;
use memchr::memchr_iter;

use super::{
    END, NULL, Rules,
    memo::{Memo, Signature},
    probe::Probe,
    typed::Typed,
};
use crate::{plan::Route, resource::collision, shared::Shared, spill::failed};

/// Records, without the columns that have moved to their folders.
pub(crate) struct Routed {
    pub chunk: Chunk,
    /// For each record, the number of its route.
    pub ids: Vec<u32>,
    /// The routes that these records are the first to take, in the order of their numbers.
    pub new: Vec<Route>,
}

pub(crate) struct Router {
    shared: Arc<Shared>,
    /// Where records would go if no folder depended on them.
    base: Route,
    /// One for each key, and then one for each field of the templates.
    probes: Vec<Probe>,
    /// For each key, the type of its column, and that column's position if it moves.
    columns: Vec<Option<(String, Option<usize>)>>,
    by_text: Memo,
    by_value: Memo,
    by_route: HashMap<Route, u32>,
    shortened: u64,
}

impl Router {
    pub fn new(shared: Arc<Shared>, base: Route) -> Self {
        let rules = &shared.plan.rules;
        let keys = rules.keys.iter().map(|key| Probe::new(&key.field, key.period));
        let probes = keys.chain(rules.template_fields().map(|it| Probe::new(it, None))).collect();
        let (columns, (by_text, by_value, by_route)) =
            (vec![None; rules.keys.len()], Default::default());
        Self { shared, base, probes, columns, by_text, by_value, by_route, shortened: 0 }
    }

    /// This blocks.
    pub fn route(&mut self, chunk: Chunk) -> Result<Routed> {
        let mut routed = Routed { ids: Vec::with_capacity(chunk.rows()), new: Vec::new(), chunk };
        match routed.chunk.clone() {
            Chunk::Json(lines) => {
                self.columns.fill(None);
                self.assign(lines.bytes(), &mut routed)?;
            }
            Chunk::Batch(batch) => {
                routed.chunk = self.without_moved(&batch)?.into();
                self.assign_batch(&self.probed(&batch)?, &mut routed)?;
            }
        }
        if routed.ids.len() != routed.chunk.rows() {
            return Err(Error::data("a chunk of JSON does not have one line for each record"));
        }
        Ok(routed)
    }

    /// The keys of the folders, with the types in which readers should take their values.
    pub fn keys(&self) -> Result<Vec<Column>> {
        let rules = &self.shared.plan.rules;
        let templates = rules.resource.iter().chain(&rules.partition);
        let filled = Rules::keys_of(templates.filter(|it| it.template().fields().count() > 0))?;
        let filled = filled.into_iter().map(|name| Column { name, type_name: "string".into() });
        let keys = rules.keys.iter().enumerate();
        let keys = keys.map(|(at, key)| Column {
            name: key.name.clone(),
            type_name: self.type_of(at, key).into(),
        });
        Ok(filled.chain(keys).collect())
    }

    /// Says what a user would not expect of the folders.
    pub fn warn(&self) {
        let warnings: IndexSet<_> = self.probes.iter().filter_map(Probe::warning).collect();
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        if self.shortened > 0 {
            tracing::warn!(
                "values too long for a name were cut short in {} of the folders, and other tools \
                 will read them so: write KEY=FIELD in --partition-by to keep them in the files",
                self.shortened
            );
        }
    }

    fn type_of(&self, at: usize, key: &PartitionKey) -> &str {
        match (key.period, &self.columns[at], self.probes[at].type_name) {
            (Some(Period::Year | Period::Hour), ..) => "int64",
            (Some(Period::Month), ..) => "string",
            (Some(Period::Day), ..) => "date",
            (_, Some((name, _)), _) => name,
            // The files hold the field, and no one type reads the folders as the same values.
            (_, _, found) if key.is_column() && (self.shortened > 0 || found == Some("json")) => {
                "json"
            }
            (_, _, None | Some("json")) => "string",
            (_, _, Some(found)) => found,
        }
    }

    /// Takes out the columns that folders stand for, and refuses those that they would hide.
    fn without_moved(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        let (keys, fields) = (&self.shared.plan.rules.keys, batch.schema_ref().fields());
        let mut kept: Vec<_> = (0..fields.len()).collect();
        for ((key, probe), column) in keys.iter().zip(&self.probes).zip(&mut self.columns) {
            if let Some(field) = fields.iter().find(|it| hides(key, probe, it.name().as_bytes())) {
                return Err(collision(field.name(), &key.name));
            }
            let found = fields.find(&probe.dotted).filter(|(_, field)| fits_a_name(field));
            *column = found.map(|(at, field)| (type_name(field), key.is_column().then_some(at)));
            kept.retain(|at| column.as_ref().is_none_or(|(_, moved)| *moved != Some(*at)));
        }
        if kept.is_empty() && !fields.is_empty() {
            return Err(Error::config(
                "--partition-by would move every column out of the files: keep one with KEY=FIELD",
            ));
        }
        batch.project(&kept).map_err(failed)
    }

    /// The columns that the probes look at.
    fn probed(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let fields = batch.schema_ref().fields();
        let is_probed = |at: &usize| {
            let name = fields[*at].name();
            let has_rescued = name == RESCUED && batch.column(*at).null_count() < batch.num_rows();
            self.probes.iter().any(|it| {
                it.dotted == *name || it.path[0] == *name || (has_rescued && it.period.is_some())
            })
        };
        let probed: Vec<_> = (0..fields.len()).filter(is_probed).collect();
        batch.project(&probed).map_err(failed)
    }

    fn assign_batch(&mut self, batch: &RecordBatch, routed: &mut Routed) -> Result<()> {
        let zone = &self.shared.plan.rules.zone;
        let typed = self.probes.iter().map(|probe| Typed::new(batch, probe, zone));
        let typed = typed.collect::<Option<Vec<_>>>();
        let Some(typed) = typed.filter(|_| batch.column_by_name(RESCUED).is_none()) else {
            return self.assign(&spell(batch)?, routed);
        };
        let sign = |row: usize, signature: &mut Signature| {
            signature.clear();
            typed.iter().try_for_each(|column| column.sign(row, signature))
        };
        let (mut signature, mut unmet) = (Signature::new(), Vec::new());
        let known = (0..batch.num_rows()).map(|row| {
            sign(row, &mut signature)
                .and_then(|()| self.by_value.get(&mut signature))
                .unwrap_or_else(|| {
                    unmet.push(row as u64);
                    0
                })
        });
        let mut ids: Vec<_> = known.collect();
        if !unmet.is_empty() {
            let rows = UInt64Array::from(unmet);
            self.assign(&spell(&take_record_batch(batch, &rows).map_err(failed)?)?, routed)?;
            for (&row, &id) in rows.values().iter().zip(&routed.ids) {
                ids[row as usize] = id;
                sign(row as usize, &mut signature)
                    .inspect(|()| self.by_value.insert(&signature, id));
            }
        }
        routed.ids = ids;
        Ok(())
    }

    fn assign(&mut self, lines: &[u8], routed: &mut Routed) -> Result<()> {
        let shared = self.shared.clone();
        let Rules { keys, zone, .. } = &shared.plan.rules;
        let (mut found, mut shown, mut start) = (vec![None; self.probes.len()], Vec::new(), 0);
        let mut signature = Signature::new();
        for end in memchr_iter(b'\n', lines) {
            for (name, value) in json::members(&lines[start..end]) {
                let mut probed = keys.iter().zip(&self.probes);
                if let Some((key, _)) = probed.find(|(key, probe)| hides(key, probe, &name)) {
                    return Err(collision(&String::from_utf8_lossy(&name), &key.name));
                }
                self.probes
                    .iter()
                    .zip(&mut found)
                    .for_each(|(it, found)| it.look(&name, value, found));
            }
            shown.clear();
            signature.clear();
            for (probe, found) in self.probes.iter_mut().zip(&mut found) {
                let value = probe.show(found.take(), zone);
                signature.extend(value.as_deref().unwrap_or(&[NULL]));
                signature.push(END.into(), 1);
                shown.push(value);
            }
            let id = match self.by_text.get(&mut signature) {
                Some(id) => id,
                None => self
                    .meet(&shown, &mut routed.new)
                    .inspect(|id| self.by_text.insert(&signature, *id))?,
            };
            routed.ids.push(id);
            start = end + 1;
        }
        Ok(())
    }

    /// The number of the route for values that are not remembered.
    fn meet(&mut self, shown: &[Option<Cow<'_, [u8]>>], new: &mut Vec<Route>) -> Result<u32> {
        let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
        let values: Vec<_> = shown.iter().map(|value| value.as_deref().map(text)).collect();
        let (route, is_whole) = self.render(&values)?;
        let next = self.by_route.len() as u32;
        let id = *self.by_route.entry(route.clone()).or_insert(next);
        if id == next {
            let most = self.shared.plan.settings.max_partitions;
            if self.shared.partitions.fetch_add(1, Relaxed) >= most {
                return Err(Error::data(format!(
                    "more than {most} partitions in one write: partition by something with fewer \
                     values, or raise --max-partitions"
                )));
            }
            self.shortened += u64::from(!is_whole);
            new.push(route);
        }
        Ok(id)
    }

    /// The route for the probes' `values`, and whether its folders show them whole.
    fn render(&self, values: &[Option<String>]) -> Result<(Route, bool)> {
        let (plan, Route { resource, partition, .. }) = (&self.shared.plan, &self.base);
        let rules = &plan.rules;
        let record = |path: &[String]| {
            let at = self.probes.iter().position(|it| it.period.is_none() && it.path == path)?;
            values[at].clone()
        };
        let context = Context { record: &record, ..plan.context(resource) };
        let whole = rules.resource.as_ref().map(|it| it.render(&context)).transpose()?;
        let resource = whole.as_deref().map_or_else(|| resource.clone(), fit_folders);
        let context = Context { resource: &resource, ..context };
        let chosen = rules.partition.as_ref().map(|it| it.render(&context)).transpose()?;
        let mut folders = vec![chosen.unwrap_or_else(|| partition.clone())];
        folders.retain(|path| !path.is_empty());
        let mut moved = Vec::new();
        for ((PartitionKey { name, .. }, value), column) in
            rules.keys.iter().zip(values).zip(&self.columns)
        {
            folders.push(format!("{name}={}", hive::escape(value.as_deref())));
            if let Some((type_name, Some(position))) = column.clone() {
                moved.push(Moved { name: name.clone(), type_name, position, value: value.clone() });
            }
        }
        let path = folders.join("/");
        let partition = fit_folders(&path);
        let is_whole = partition == path && whole.is_none_or(|whole| whole == resource);
        Ok((Route { resource, partition, moved }, is_whole))
    }
}

fn spell(batch: &RecordBatch) -> Result<Bytes> {
    Ok(json_lines(batch)?.bytes().clone())
}

/// Whether readers would put the value of the folder `key` in the place of another column, `name`.
#[inline]
fn hides(key: &PartitionKey, probe: &Probe, name: &[u8]) -> bool {
    let is_own = || key.period.is_none() && probe.dotted == key.name && key.name.as_bytes() == name;
    key.name.as_bytes().eq_ignore_ascii_case(name) && !is_own()
}

/// Whether a folder's name and the type tell each value of `field` exactly.
fn fits_a_name(field: &Field) -> bool {
    use DataType::*;
    match Kind::of(field) {
        Kind::Unseen | Kind::Plain(Utf8 | Boolean | Date32 | Decimal128(..)) => true,
        Kind::Plain(Float32 | Float64 | Timestamp(..)) => true,
        Kind::Plain(other) => other.is_integer(),
        _ => false,
    }
}
