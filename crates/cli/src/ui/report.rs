//! What a run says when it ends.

use std::{fmt::Display, io};

use bucketline::{
    pipeline::{Counts, Preview, Rejecting, Settings, Summary},
    reader::Skip,
    store::Place,
};
use serde::Serialize;
use serde_json::json;
use tracing::{info, warn};

use super::{
    out,
    query::query,
    words::{count, objects},
};
use crate::{commands::Context, exit::Done};

/// More resources than this get no query each.
const MOST_QUERIES: usize = 5;

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    #[serde(flatten)]
    counts: &'a Counts,
    retries: u64,
    list_calls: u64,
}

/// Says what was written, and what did not go as it should.
pub fn run(
    context: &Context,
    summary: &Summary,
    counts: &Counts,
    unused_types: &[&str],
    destination: &Place,
    settings: &Settings,
) -> io::Result<Done> {
    let done = remarks(unused_types, counts, settings.rejects.as_ref());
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
    Ok(if summary.after_write_conflicts > 0 { Done::WithRemarks } else { done })
}

/// Warns of what did not go as it should, and says whether there was any such thing.
pub fn remarks(unused_types: &[&str], counts: &Counts, rejecting: Option<&Rejecting>) -> Done {
    for column in unused_types {
        warn!("--type names the column {column:?}, which no record has");
    }
    if let Some(Rejecting { place, .. }) = rejecting.filter(|_| counts.rejected > 0) {
        warn!("{} went to {}", count(counts.rejected, "reject"), place.uri());
        if let broken @ 1.. = counts.rejected - counts.rejected_rows {
            warn!(
                "{} could not be read to the end, and all the rest of each is one reject",
                count(broken, "object")
            );
        }
    }
    if counts.rows_rescued > 0 {
        warn!(
            "values of {} fit no published type: the column _rescued holds them, by column name",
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
