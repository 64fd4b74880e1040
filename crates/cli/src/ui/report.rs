//! What a run says when it ends.

use std::{fmt::Display, io};

use bucketline::{
    pipeline::{Counts, Preview, Rejecting, Settings, Summary},
    reader::Skip,
    sink::{Column, Format, Mode},
    store::Place,
};
use serde::Serialize;
use serde_json::json;
use tracing::{info, warn};

use super::{
    out,
    words::{count, objects},
};
use crate::{commands::Context, exit::Done};

/// More resources than this get no query each.
const MOST_QUERIES: usize = 5;

const CSV_DIALECT: &str =
    r#", header = true, delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false"#;
const LINES_DIALECT: &str = ", header = false, names = ['body'], all_varchar = true, delim = '', \
                             quote = '', escape = '', force_not_null = ['body'], strict_mode = false";

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    #[serde(flatten)]
    counts: &'a Counts,
    retries: u64,
    list_calls: u64,
}

pub fn run(
    context: &Context,
    summary: &Summary,
    counts: &Counts,
    destination: &Place,
    settings: &Settings,
) -> io::Result<()> {
    if let Some(manifest) = &summary.recovered {
        info!("finished the write of an earlier process: {manifest}");
    }
    skips(counts);
    if summary.already_committed && summary.manifests.is_empty() {
        info!("this shard of the run {} is already committed: nothing to do", summary.run);
    } else if summary.already_committed {
        info!("the run {} is already committed: nothing to do", summary.run);
    } else if summary.rows_read == 0 && settings.continuous.is_some() {
        info!("no new records");
    } else {
        info!(
            "read {} from {}, and wrote {} in {} to {}",
            count(summary.rows_read, "record"),
            count(counts.objects_read, "object"),
            count(summary.rows_written, "record"),
            objects(summary.objects_written, summary.bytes_written),
            destination.uri()
        );
    }
    if let [manifest] = &summary.manifests[..] {
        info!("manifest: {manifest}");
    }
    let queries = if settings.sink.flat.is_some() { 1 } else { MOST_QUERIES };
    for resource in summary.resources.iter().take(queries) {
        info!("read it with DuckDB: {}", query(resource, summary, destination, settings));
    }
    if context.common.json {
        let (retries, list_calls) = (context.connector.retries(), context.connector.list_calls());
        out::json(&Line { summary, counts, retries, list_calls })?;
    }
    Ok(())
}

/// Warns of what did not go as it should, and says whether there was any such thing.
pub fn remarks(unused_types: &[&str], counts: &Counts, rejecting: Option<&Rejecting>) -> Done {
    for column in unused_types {
        warn!("--type names the column {column:?}, which no record has");
    }
    if let Some(Rejecting { place, .. }) = rejecting.filter(|_| counts.rejected > 0) {
        warn!("{} went to {}", count(counts.rejected, "reject"), place.uri());
    }
    if counts.rows_rescued > 0 {
        warn!(
            "the column _rescued holds values of {} that fit no other",
            count(counts.rows_rescued, "record")
        );
    }
    if counts.after_read_conflicts > 0 {
        let actions = count(counts.after_read_conflicts, "after-read action");
        warn!(
            "{actions} found the target taken: with --state, `bucketline state retry` tries again, \
             and takes --if-exists"
        );
    }
    let remarks = counts.rejected + counts.rows_rescued + counts.after_read_conflicts;
    Done::remarkable_if(remarks + counts.rows_torn > 0 || !counts.missing.is_empty())
}

/// Nobody expects manifests to be read as data, so they go without saying.
pub fn skips(counts: &Counts) {
    for (skip, number) in counts.skipped.iter().filter(|(skip, _)| **skip != Skip::Bookkeeping) {
        info!("skipped {}: {}", count(*number, "object"), skip.reason());
    }
}

/// What `--dry-run` says.
pub fn plan(context: &Context, preview: &Preview, target: impl Display) -> anyhow::Result<Done> {
    let Preview { uris, counts } = preview;
    skips(counts);
    if context.common.json {
        out::json(
            &json!({"dry_run": true, "objects": uris, "bytes": counts.bytes_found, "skipped": counts.skipped}),
        )?;
    } else {
        uris.iter().try_for_each(out::line)?;
    }
    info!("would read {} and write to {target}", objects(counts.objects_found, counts.bytes_found));
    Ok(Done::Clean)
}

fn query(resource: &str, summary: &Summary, destination: &Place, settings: &Settings) -> String {
    let (sink, encoding) = (&settings.sink, settings.sink.encoding);
    let root = literal(&destination.folder_uri());
    let (prefix, extension) = (root + &sink.prefix.pattern(literal), sink.extension());
    let (folder, run) = (format!("{prefix}{}", literal(resource)), &summary.run);
    let (files, options) = match settings.continuous {
        _ if sink.mode == Mode::OneFile => (literal(&destination.uri()), ""),
        _ if sink.flat.is_some() => {
            (format!("{prefix}_part-*{extension}"), ", union_by_name = true")
        }
        Some(_) => (format!("{folder}/**/*{extension}"), ", union_by_name = true"),
        None if summary.shard.is_some() => {
            (format!("{folder}/**/{run}_part-*{extension}"), ", union_by_name = true")
        }
        None => (format!("{folder}/**/{run}*{extension}"), ""),
    };
    let hive = summary.partitions.get(resource).map(|keys| hive_options(keys)).unwrap_or_default();
    let (function, dialect) = match encoding.format() {
        Format::Parquet => ("read_parquet", ""),
        Format::Avro => ("read_avro", ""),
        Format::Csv => ("read_csv", CSV_DIALECT),
        Format::StringBody => ("read_csv", LINES_DIALECT),
        _ => ("read_json", ""),
    };
    format!("SELECT * FROM {function}('{files}'{dialect}{options}{hive});")
}

/// Left to itself, DuckDB guesses the types of folders, and reads `00412` as a number.
fn hive_options(keys: &[Column]) -> String {
    let typed = |Column { name, type_name }: &Column| {
        let sql = match type_name.split('(').next()? {
            "json" => return None,
            "float32" => "FLOAT",
            "float64" => "DOUBLE",
            "int8" => "TINYINT",
            "datetime" if type_name.contains("ns") => "TIMESTAMP_NS",
            "datetime" => "TIMESTAMP",
            "timestamp" => "TIMESTAMPTZ",
            _ => type_name,
        };
        Some(format!("'{name}': '{sql}'"))
    };
    match keys.iter().map(typed).collect::<Option<Vec<_>>>() {
        Some(types) => format!(", hive_partitioning = true, hive_types = {{{}}}", types.join(", ")),
        None => ", hive_partitioning = false".into(),
    }
}

/// `text` as part of a file pattern inside an SQL string.
fn literal(text: &str) -> String {
    let escape = |c| match c {
        '\'' => "''".into(),
        '*' | '?' | '[' => format!("[{c}]"),
        c => c.to_string(),
    };
    text.chars().map(escape).collect()
}
