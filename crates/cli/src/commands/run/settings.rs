//! Puts the groups of flags together, for the run and for its sources.

use bucketline::{
    Error, Location, Result,
    layout::{resource_from, run_folder},
    pipeline::{AfterRead, Settings, State},
    reader::Finder,
    sink,
    store::Place,
};

use super::Run;
use crate::{
    args::{
        rolling::{Mode, Rolling},
        sharding::Task,
        state::default_state,
    },
    commands::{
        Context,
        input::{Input, bare_uri},
    },
};

impl Run {
    pub(super) fn settings(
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
    pub(super) fn aim(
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

    pub(super) fn pipe_resource(&self, sink: &sink::Settings) -> Result<String> {
        const SOURCE: &str = "stdin";
        let template = self.writing.source_resource(sink)?;
        template.map_or(Ok(SOURCE.into()), |template| resource_from(&template, SOURCE))
    }
}
