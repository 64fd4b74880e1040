//! A run that reads a pipe or a command.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bucketline::{
    Crc32c, Location, Result,
    pipeline::{Counts, Piped, Preview, Reading, Settings, State},
    refuse_faults,
    spool::{Producer, Spool},
    store::Place,
};

use super::{Run, slot::Slot};
use crate::{
    args::state::state_home,
    commands::{Context, input::bare_uri},
    exit::Done,
    signals::Stop,
    ui::{progress, report},
};

/// A checked run, which lacks only its spool and, without `--state`, its own state folder.
pub(super) struct Plan<'a> {
    pub run: &'a Run,
    pub context: &'a Context,
    pub destination: Place,
    pub settings: Settings,
    pub reading: Reading,
    pub resource: String,
}

impl Plan<'_> {
    pub async fn execute(self, producer: Producer) -> anyhow::Result<Done> {
        self.check()?;
        if self.context.common.dry_run {
            let preview = Preview {
                uris: vec![format!("{producer:?}")],
                counts: Counts { objects_found: 1, ..Counts::default() },
            };
            return report::plan(self.context, &preview, self.destination.uri());
        }
        let stop = Stop::listen(self.run.state.shutdown_grace)?;
        match &self.settings.state {
            Some(state) if self.settings.continuous.is_some() => match self.run.state.state {
                Some(_) => self.deliver(self.spool(state)?, Some(producer), state, &stop).await,
                None => self.in_free_slot(producer, state, &stop).await,
            },
            _ => {
                let home = self.run.piping.spool.clone().map_or_else(state_home, Ok)?;
                let slot = Slot::first_free(&home.join("bounded"))?;
                let spool = Spool::open(&slot.folder.join("spool"), self.run.piping.limit())?;
                self.finish(spool, Some(producer), &self.settings, &stop).await
            }
        }
    }

    fn check(&self) -> Result<()> {
        let Reading { limit, watch, after_read, fail_if_empty, .. } = &self.reading;
        let is_exec = self.run.piping.exec.is_some();
        let faults = [
            (limit.is_some(), "--limit would drop what it takes from a pipe: use `head` before it"),
            (
                watch.is_some() || after_read.is_some() || *fail_if_empty,
                "--watch, --after-read and --fail-if-empty need objects to read, not a pipe",
            ),
            (
                is_exec && self.settings.continuous.is_some(),
                "--exec commits once, at the end: for a continuous run, pipe the command in",
            ),
        ];
        refuse_faults(faults)
    }

    /// Takes a state folder that no live pipe has, after delivering what dead ones left in others.
    async fn in_free_slot(
        &self,
        producer: Producer,
        state: &State,
        stop: &Stop,
    ) -> anyhow::Result<Done> {
        let first = PathBuf::from(state.place.uri());
        let own = Slot::first_free(&first)?;
        if own.folder != first {
            tracing::info!("another pipe has that, so this one uses {}", own.folder.display());
        }
        let mut done = Done::Clean;
        let folders = (0..).map(|number| Slot::folder(&first, number));
        for folder in folders.take_while(|folder| fs::metadata(folder).is_ok()) {
            let Some(slot) = Slot::take(folder)? else { continue };
            let state = self.in_slot(state, &slot)?;
            let spool = self.spool(&state)?;
            if !spool.left().is_empty() {
                let outcome = self.deliver(spool, None, &state, stop).await;
                let warned = outcome.inspect_err(|error| tracing::warn!("{error:#}"));
                done =
                    if warned.is_ok_and(|it| it == Done::Clean) { done } else { Done::WithRemarks };
            }
        }
        let state = self.in_slot(state, &own)?;
        let last = self.deliver(self.spool(&state)?, Some(producer), &state, stop).await?;
        Ok(if last == Done::Clean { done } else { last })
    }

    fn in_slot(&self, state: &State, slot: &Slot) -> Result<State> {
        let place = self.context.open(&Location::Local(slot.folder.clone()))?;
        Ok(State { place, ..state.clone() })
    }

    /// The spool that belongs to `state`. Jobs may share a `--spool`, so each has a folder in it.
    fn spool(&self, state: &State) -> Result<Spool> {
        let uri = bare_uri(&state.place);
        let name = format!("spool-{}", Crc32c::of(uri.as_bytes()));
        let folder = match (&self.run.piping.spool, state.place.store.bucket()) {
            (Some(folder), _) => folder.join(name),
            (None, None) => Path::new(&uri).join("spool"),
            (None, Some(_)) => state_home()?.join(name),
        };
        Spool::open(&folder, self.run.piping.limit())
    }

    async fn deliver(
        &self,
        spool: Spool,
        producer: Option<Producer>,
        state: &State,
        stop: &Stop,
    ) -> anyhow::Result<Done> {
        let settings = Settings { state: Some(state.clone()), ..self.settings.clone() };
        self.finish(spool, producer, &settings, stop).await
    }

    async fn finish(
        &self,
        spool: Spool,
        producer: Option<Producer>,
        settings: &Settings,
        stop: &Stop,
    ) -> anyhow::Result<Done> {
        let mut piped = Piped::new(spool, producer, &self.resource, self.reading.clone());
        let tally = self.context.series.follow(piped.tally());
        let bar = progress::show(&tally);
        let summary = piped.run(&self.destination, settings, stop.clone().requested()).await?;
        drop(bar);
        let (counts, unused) = (tally.counts(), piped.unused_types());
        Ok(report::run(self.context, &summary, &counts, &unused, &self.destination, settings)?)
    }
}
