//! Has the inputs' tasks performed, and says what came of each.

use std::{
    cell::RefCell,
    future::ready,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::anyhow;
use bucketline::{
    Location, Result,
    executor::{Action, Claims, Event, Outcome, Record},
};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::{
    Context, Flags,
    inputs::{Input, Inputs, Named},
    plan::Job,
    records::replaced,
    report::Report,
};
use crate::{
    exit::Done,
    signals::Stop,
    ui::{progress, words},
};

const GRACE: Duration = Duration::from_secs(30);

pub struct Work<'a> {
    pub context: &'a Context,
    /// `None` for a `put` that needs no input.
    pub from: Option<Location>,
    pub action: Action,
    pub flags: Flags,
    /// The verb, and its past tense.
    pub words: [&'static str; 2],
}

#[derive(Default)]
struct Totals {
    objects: u64,
    bytes: u64,
    already_done: u64,
    early_objects: u64,
    early_bytes: u64,
}

/// A line of `--json`.
#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    event: &'a Event,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    already_done: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    early_deletion: bool,
}

impl Work<'_> {
    pub async fn execute(self) -> anyhow::Result<Done> {
        let Self { context, flags, .. } = &self;
        let (start, report) = (Timestamp::now(), Report::new(context, flags).await?);
        let (executor, expected) = self.prepare(start, report.on_error).await?;
        let (inputs, stop) = (self.inputs(start).await?, Stop::listen(GRACE)?);
        let (inputs, halt) = stream::abortable(inputs.take_until(stop.clone().requested()));
        let (report, mut claims) = (RefCell::new(report), Claims::default());
        let halt_on_failure = |report: &Report<'_>| report.has_failed().then(|| halt.abort());
        let jobs = inputs.filter_map(|input| {
            let report = &mut report.borrow_mut();
            let input = input.map_err(|error| report.fail(error)).ok();
            let job = input.and_then(|input| self.job(input, start, &mut claims, report));
            halt_on_failure(report);
            ready(job)
        });
        let (mut totals, ended) = (Totals::default(), Arc::new(AtomicU64::new(0)));
        let bar = flags.recursive.then(|| show_progress(expected, ended.clone()));
        let mut results = executor.perform_all(jobs, flags.concurrency);
        while let Some((job, result)) = results.next().await {
            let report = &mut report.borrow_mut();
            self.settle(job, result, &mut totals, report);
            halt_on_failure(report);
            ended.fetch_add(1, Relaxed);
        }
        drop((results, bar));
        let mut report = report.into_inner();
        if stop.was_requested() {
            report.fail(anyhow!("stopped by a signal: run the command again for the rest"));
        }
        report.finish(self.summary(&totals)).await
    }

    pub(super) async fn inputs(&self, start: Timestamp) -> Result<Inputs<'_>> {
        let Some(from) = &self.from else {
            let input = Input { record: Record::default(), line: None, named: Ok(Named::Nothing) };
            return Ok(stream::iter([Ok(input)]).boxed_local());
        };
        self.flags.inputs(self.context, from, start, self.action.removes_source()).await
    }

    pub(super) fn reads_records(&self) -> bool {
        self.from == Some(Location::Stdio)
    }

    fn settle(
        &self,
        job: Job,
        result: Result<Outcome>,
        totals: &mut Totals,
        report: &mut Report<'_>,
    ) {
        let Job { task, record, line, is_early } = job;
        let (event, already_done) = match result {
            Ok(Outcome::Done(event)) => (event, false),
            Ok(Outcome::AlreadyDone(event)) => (event, true),
            Ok(Outcome::Missing) => return report.no_data(record),
            Ok(Outcome::Replaced) => {
                return report.error(&record, line, replaced(task.source().unwrap_or_default()));
            }
            Err(error) => return report.error(&record, line, error),
        };
        let (size, early_deletion) = (event.size.unwrap_or_default(), is_early && !already_done);
        if already_done {
            totals.already_done += 1;
        } else {
            totals.objects += 1;
            totals.bytes += size;
        }
        if early_deletion {
            totals.early_objects += 1;
            totals.early_bytes += size;
        }
        let verb = if already_done { format!("already {}", self.words[1]) } else { self.verb() };
        let source = task.source().filter(|_| task.target().is_some());
        let source = source.map(|uri| format!("{uri} to ")).unwrap_or_default();
        let uri = event.uri.as_deref().unwrap_or_default();
        let note = if early_deletion { " (early deletion)" } else { "" };
        let dry_run = self.context.common.dry_run;
        let json = Line { event: &event, already_done, dry_run, early_deletion };
        report.announce(&json, format_args!("{verb} {source}{uri}{note}"));
    }

    fn verb(&self) -> String {
        let [verb, past] = self.words;
        if self.context.common.dry_run { format!("would {verb}") } else { past.into() }
    }

    fn summary(&self, totals: &Totals) -> String {
        let mut text = format!("{} {}", self.verb(), words::objects(totals.objects, totals.bytes));
        if totals.already_done > 0 {
            text += &format!("; {} already done", words::count(totals.already_done, "object"));
        }
        if totals.early_objects > 0 {
            let early = words::objects(totals.early_objects, totals.early_bytes);
            text +=
                &format!("; {early} inside the minimum storage duration, whose rest is charged");
        }
        text
    }
}

fn show_progress(expected: Option<u64>, ended: Arc<AtomicU64>) -> progress::Shown {
    let template = match expected {
        Some(_) => "{wide_bar} {human_pos}/{human_len} objects, {elapsed}",
        None => "{spinner} {human_pos} objects, {elapsed}",
    };
    progress::bar(template, move |bar| {
        bar.set_length(expected.unwrap_or_default());
        bar.set_position(ended.load(Relaxed));
    })
}
