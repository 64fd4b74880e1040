//! Which metrics there are, and where each comes from.

use std::sync::{Mutex, MutexGuard};

use bucketline::{
    pipeline::{self, Counts, Tally},
    reader, spool,
    store::Connector,
};
use jiff::Timestamp;
use serde_json::json;

use super::page::{Page, Peaks};

type Count = fn(&Counts) -> u64;

const READING: [(&str, &str, Count); 11] = [
    ("rows_read", "Records read, rejected ones too.", |it| it.rows + it.rejected_rows),
    ("rows_rejected", "Records set aside as unreadable.", |it| it.rejected_rows),
    ("rows_rescued", "Records with a value in _rescued.", |it| it.rows_rescued),
    ("rows_torn", "Last records of pipes that were cut off.", |it| it.rows_torn),
    ("objects_found", "Objects found to read.", |it| it.objects_found),
    ("objects_read", "Objects read to their end.", |it| it.objects_read),
    ("objects_rejected", "Objects whose rest was set aside.", |it| it.rejected - it.rejected_rows),
    ("objects_missing", "Objects that vanished before their end.", |it| it.missing.len() as u64),
    ("bytes_found", "Stored bytes of the objects found.", |it| it.bytes_found),
    ("bytes_read", "Stored bytes of the objects read.", |it| it.bytes_read),
    ("after_read_conflicts", "Actions whose target was taken.", |it| it.after_read_conflicts),
];

/// The sources of the metrics.
pub struct Series {
    connector: Connector,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tallies: Vec<Tally>,
    peaks: Peaks,
}

impl Series {
    pub fn new(connector: Connector) -> Self {
        Self { connector, state: Mutex::default() }
    }

    /// Adds the counts of a source, and hands them on.
    pub fn follow(&self, tally: Tally) -> Tally {
        self.state().tallies.push(tally.clone());
        tally
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("writing the page does not panic")
    }

    pub(super) fn page(&self) -> String {
        let State { tallies, peaks } = &mut *self.state();
        let mut page = Page { text: String::new(), peaks };
        reading(&mut page, tallies);
        writing(&mut page);
        requests(&mut page, &self.connector);
        page.gauge("spool_disk_bytes", "The disk that the spool takes.", spool::disk_use());
        page.gauge("download_disk_bytes", "The disk that downloads take.", reader::disk_use());
        page.text
    }
}

fn reading(page: &mut Page<'_>, tallies: &[Tally]) {
    let counts: Vec<_> = tallies.iter().map(Tally::counts).collect();
    for (name, help, count) in READING {
        page.counter(name, help, counts.iter().map(count).sum());
    }
    let skipped = counts.last().into_iter().flat_map(|counts| &counts.skipped);
    let skipped = skipped.map(|(skip, count)| (format!("{{reason={}}}", json!(skip)), count));
    page.family("objects_skipped", "gauge", "Objects left alone in the last listing.", skipped);
    let oldest = tallies.iter().filter_map(Tally::oldest_unread).min();
    let lag = oldest.map_or(0.0, |it| Timestamp::now().duration_since(it).as_secs_f64().max(0.0));
    page.gauge("lag_seconds", "The age of the oldest object found and not yet read.", lag);
}

fn writing(page: &mut Page<'_>) {
    let commits = pipeline::commits();
    page.counter("commits", "Commits.", commits.count);
    page.counter("rows_written", "Records in committed objects.", commits.rows);
    page.counter("objects_written", "Committed objects.", commits.objects);
    page.counter("bytes_written", "Stored bytes of committed objects.", commits.bytes);
    let last = commits.last.map_or(0, Timestamp::as_second);
    page.gauge("last_commit_timestamp_seconds", "When the last commit was, or 0.", last);
}

fn requests(page: &mut Page<'_>, connector: &Connector) {
    page.counter("retries", "Requests that were sent again.", connector.retries());
    page.counter("list_calls", "Pages of bucket listings asked for.", connector.list_calls());
    let help = "The time from sending a request to the head of its answer.";
    page.histogram("request_duration_seconds", help, &connector.latencies());
}
