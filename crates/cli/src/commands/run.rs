mod pipe;
mod repeat;

use anyhow::bail;
use bucketline::{
    Error, Location, Result,
    layout::run_folder,
    pipeline::{self, AfterRead, Settings, State},
    reader::Finder,
    sink,
    store::Place,
};
use clap::Args;

use super::{
    Context,
    input::{Input, InputFlags, bare_uri},
};
use crate::{
    args::{
        actions::Actions,
        piping::Piping,
        sharding::{Sharding, Task},
        streams::{Mode, Rolling, StateFlags, default_state},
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
        let counts = tally.counts();
        let done = report::remarks(&objects.unused_types(), &counts, settings.rejects.as_ref());
        report::run(context, &summary, &counts, &destination, &settings)?;
        if stop.was_requested() && !self.input.discovery.watch && !summary.reached_end {
            bail!("stopped early: what was read is committed, and the next run reads on");
        }
        Ok(if summary.after_write_conflicts > 0 { Done::WithRemarks } else { done })
    }

    fn settings(
        &self,
        context: &Context,
        input: &Input,
        destination: &Place,
        mut sink: sink::Settings,
        task: Option<&Task>,
    ) -> Result<Settings> {
        let Rolling { mode, roll_size, roll_records, roll_age, roll_idle } = self.rolling;
        let watch = self.input.discovery.watch;
        let is_stream = watch
            || self.piping.exec.is_none()
                && (self.state.state.is_some()
                    || input.is_stdin() && sink.mode != sink::Mode::OneFile);
        let is_continuous = mode.map_or(is_stream, |mode| mode == Mode::Continuous);
        if !is_continuous {
            if watch || roll_age.or(roll_idle).is_some() {
                return Err(Error::config(
                    "--watch, --roll-age and --roll-idle need a continuous run: one with --state, \
                     and without --mode bounded",
                ));
            }
            (sink.roll_size, sink.roll_records) = (roll_size, roll_records);
            if let (None, Some(task)) = (&sink.run, task) {
                sink.run = task.run()?;
            }
        }
        let state = self.state(context, input, destination, &sink, is_continuous)?;
        Ok(Settings {
            sink,
            state,
            continuous: is_continuous.then(|| self.rolling.boundaries()),
            rejects: input.rejecting.clone(),
            after_write: self.actions.after_write.clone(),
            events: self.actions.events.clone(),
            connector: Some(context.connector.clone()),
        })
    }

    fn state(
        &self,
        context: &Context,
        input: &Input,
        destination: &Place,
        sink: &sink::Settings,
        is_continuous: bool,
    ) -> Result<Option<State>> {
        let target = format!("{}/{}", bare_uri(destination), sink.prefix.as_str());
        let sources = match input.is_stdin() {
            true => format!("a pipe as {}", self.pipe_resource(sink)?),
            false => input.describe(),
        };
        let purpose = format!("{sources} to {}", target.strip_suffix('/').unwrap_or(&target));
        Ok(match (&self.state.state, &sink.run) {
            (Some(location), _) => Some(self.state.at(context.open(location)?, purpose)),
            // Shards may be on different machines, so no local folder can be assumed to be shared.
            _ if is_continuous && input.reading.shard.is_some() => None,
            _ if is_continuous => {
                Some(self.state.at(context.open(&default_state(&purpose)?)?, purpose))
            }
            (None, Some(run)) => {
                let name = destination.folder() + &run_folder(run);
                Some(self.state.at(Place { name, ..destination.clone() }, format!("run {run}")))
            }
            (None, None) => None,
        })
    }

    /// Tells the sources what the destination needs of them.
    fn aim(
        &self,
        context: &Context,
        input: &mut Input,
        destination: &Place,
        settings: &Settings,
    ) -> Result<()> {
        let (sink, folder) = (&settings.sink, destination.folder_uri());
        let resource = self.writing.source_resource(sink)?;
        if (sink.resource.is_some() || !sink.prefix.as_str().is_empty())
            && input.places.iter().any(|source| source.folder_uri() == folder)
        {
            return Err(Error::config(format!(
                "the output would land in its own source, {folder}, and be read again: choose \
                 another destination"
            )));
        }
        input.reading.records.memory = sink.memory;
        // Events and moved objects are output too.
        let moved =
            settings.after_write.as_ref().and_then(|a| a.target_folder(&*destination.store));
        let others =
            moved.iter().chain(&settings.events).filter(|other| **other != Location::Stdio);
        let others: Vec<_> = others.map(|other| context.open(other)).collect::<Result<_>>()?;
        for finder in &mut input.finders {
            if let Some(resource) = &resource {
                *finder = finder.clone().resource(resource.clone())?;
            }
            *finder = others.iter().fold(finder.clone().beside(destination)?, Finder::without);
        }
        input.reading.records.pass_json = settings.sink.encoding.format().is_json();
        let keeps_types = settings.continuous.is_some() || input.reading.shard.is_some();
        input.reading.on_drift = keeps_types.then_some(self.input.misfits.on_drift);
        let after_read = |action| AfterRead { action, connector: context.connector.clone() };
        input.reading.after_read = self.actions.after_read.clone().map(after_read);
        input.reading.incremental = self.state.state.is_some() || settings.continuous.is_some();
        Ok(())
    }
}
