mod pipe;
mod repeat;
mod settings;
mod slot;

use anyhow::bail;
use bucketline::{Error, Location, pipeline};
use clap::Args;

use super::{Context, input::InputFlags};
use crate::{
    args::{
        actions::Actions, piping::Piping, rolling::Rolling, sharding::Sharding, state::StateFlags,
        writing::Writing,
    },
    exit::Done,
    metrics::Metrics,
    signals::Stop,
    ui::{progress, report},
};

const USAGE: &str = "bucketline run [OPTIONS] <SRC>... <DST>
       bucketline run [OPTIONS] --exec <CMD> <DST>";

#[derive(Args)]
#[command(override_usage = USAGE)]
pub struct Run {
    /// The sources (- for standard input, none with --exec), then the destination: a folder, or one file with a known extension
    #[arg(required = true, num_args = 1.., value_name = "SRC|DST")]
    locations: Vec<Location>,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    rolling: Rolling,
    #[command(flatten)]
    actions: Actions,
    #[command(flatten)]
    piping: Piping,
    #[command(flatten)]
    metrics: Metrics,
}

impl Run {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        self.metrics.serve(&context.series)?;
        let (destination, sources) = self.locations.split_last().expect("there is at least one");
        if *destination == Location::Stdio {
            bail!(Error::config("a destination cannot be -: `bucketline cat` prints records"));
        }
        let producer = self.piping.producer(sources)?;
        let sources = if producer.is_some() { &[Location::Stdio] } else { sources };
        let (destination, sink) = self.writing.settings(&context.open(destination)?)?;
        let task = self.sharding.task()?;
        let mut input = self.input.open(context, sources, task.as_ref().map(|task| task.shard))?;
        context.check_keys(&input.places, &destination)?;
        let settings = self.settings(context, &input, &destination, sink, task.as_ref())?;
        task.map_or(Ok(()), |_| settings.check_sharded())?;
        settings.check(&destination)?;
        self.aim(context, &mut input, &destination, &settings)?;
        self.check_run_id(&input, &destination, &settings).await?;
        if let Some(producer) = producer {
            let (reading, resource) = (input.reading, self.pipe_resource(&settings.sink)?);
            let plan = pipe::Plan { run: &self, context, destination, settings, reading, resource };
            return plan.execute(producer).await;
        }
        let mut objects = input.objects()?;
        if context.common.dry_run {
            let state = settings.state.as_ref().map(|state| &state.place);
            return report::plan(context, &objects.preview(state).await?, destination.uri());
        }

        let stop = Stop::listen(self.state.shutdown_grace)?;
        let tally = context.series.follow(objects.tally());
        let bar = progress::show(&tally);
        let summary =
            pipeline::run(&mut objects, &destination, &settings, stop.clone().requested()).await?;
        drop(bar);
        let (counts, unused) = (tally.counts(), objects.unused_types());
        let done = report::run(context, &summary, &counts, &unused, &destination, &settings)?;
        if stop.was_requested() && !self.input.discovery.watch && !summary.reached_end {
            bail!("stopped early: what was read is committed, and the next run reads on");
        }
        Ok(done)
    }
}
