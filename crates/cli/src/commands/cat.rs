use std::io::{self, IsTerminal, Write};

use anyhow::bail;
use bucketline::{Error, Location, encode::json_lines, pipeline, schema::Chunk};
use clap::Args;

use super::{Context, input::InputFlags};
use crate::{
    args::{sharding::Sharding, state::StateFlags},
    exit::Done,
    metrics::Metrics,
    signals::Stop,
    ui::{report, table},
};

/// Printed records cannot be taken back, so types come from far more of them than in a run.
const SAMPLE: usize = 64 << 20;

#[derive(Args)]
pub struct Cat {
    /// Files, folders, gs:// URLs, or - for standard input
    #[arg(required = true, value_name = "SRC")]
    sources: Vec<Location>,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    metrics: Metrics,
}

impl Cat {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        self.metrics.serve(&context.series)?;
        let shard = self.sharding.task()?.map(|task| task.shard);
        let mut input = self.input.open(context, &self.sources, shard)?;
        input.reading.records.pass_json = true;
        if input.reading.limit.is_none() {
            input.reading.records.sample = SAMPLE;
        }
        if input.is_stdin() && self.state.state.is_some() {
            bail!(Error::config("standard input cannot be resumed: leave out --state"));
        }
        let place = self.state.state.as_ref().map(|location| context.open(location)).transpose()?;
        let state = place.map(|place| self.state.at(place, format!("cat {}", input.describe())));
        let rejecting = input.rejecting.clone();
        let mut objects = input.objects()?;
        if context.common.dry_run {
            let found = objects.preview(state.as_ref().map(|state| &state.place)).await?;
            return report::plan(context, &found, "standard output");
        }

        let stop = Stop::listen(self.state.shutdown_grace)?;
        let as_table = io::stdout().is_terminal() && !context.common.json;
        let mut closed = None;
        let deliver = async |chunk| {
            let printed = tokio::task::spawn_blocking(move || print(chunk, as_table)).await;
            printed.expect("printing does not panic").map_err(|cause| {
                let error = Error::inside(&cause)
                    .unwrap_or_else(|| Error::unavailable(format!("standard output: {cause}")));
                closed = (cause.kind() == io::ErrorKind::BrokenPipe).then_some(cause);
                error
            })
        };
        let tally = context.series.follow(objects.tally());
        let outcome = pipeline::drain(
            &mut objects,
            state.as_ref(),
            rejecting.as_ref(),
            stop.clone().requested(),
            deliver,
        )
        .await;
        if let Some(cause) = closed {
            bail!(cause);
        }
        outcome?;
        if stop.was_requested() && !self.input.discovery.watch {
            bail!("stopped before all records were printed");
        }
        let counts = tally.counts();
        report::skips(&counts);
        Ok(report::remarks(&objects.unused_types(), &counts, rejecting.as_ref()))
    }
}

fn print(chunk: Chunk, as_table: bool) -> io::Result<()> {
    let lines = match chunk {
        Chunk::Batch(batch) => json_lines(&batch)?,
        Chunk::Json(lines) => lines,
    };
    let mut stdout = io::stdout().lock();
    if as_table {
        writeln!(stdout, "{}", table::of_records(lines.bytes())?)?;
    } else {
        stdout.write_all(lines.bytes())?;
    }
    stdout.flush()
}
