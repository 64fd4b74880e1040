//! What becomes of each input: its line, the error policy, and the closing summary.

use std::{fmt::Display, io, str::FromStr};

use anyhow::anyhow;
use bucketline::{
    Error, ErrorKind, Result,
    executor::{Event, Record},
    parse_choice,
};
use jiff::Timestamp;
use serde::Serialize;

use super::{Context, Flags, rejects::Rejects};
use crate::{
    exit::Done,
    ui::{log::printable, out, progress, words::count},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    Stop,
    Discard,
    Reject,
}

impl FromStr for OnError {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [("stop", Self::Stop), ("discard", Self::Discard), ("reject", Self::Reject)];
        parse_choice("--on-error", text, &all)
    }
}

#[derive(Serialize)]
struct Reject<'a> {
    input: &'a Record,
    line: Option<u64>,
    reason: String,
}

pub struct Report<'a> {
    context: &'a Context,
    pub on_error: OnError,
    rejects: Option<Rejects>,
    missing: u64,
    in_error: u64,
    /// What has ended the command. Work that is under way is still finished and reported.
    failure: Option<anyhow::Error>,
}

impl<'a> Report<'a> {
    pub async fn new(context: &'a Context, flags: &Flags) -> Result<Self> {
        let (on_error, rejects) = match (flags.on_error, &flags.rejects) {
            (on_error, None) => (on_error.unwrap_or(OnError::Stop), None),
            (None | Some(OnError::Reject), Some(location)) => {
                (OnError::Reject, Some(Rejects::open(context, location).await?))
            }
            _ => return Err(Error::config("--rejects goes with --on-error reject")),
        };
        Ok(Self { context, on_error, rejects, missing: 0, in_error: 0, failure: None })
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn fail(&mut self, error: impl Into<anyhow::Error>) {
        let error = error.into();
        match &self.failure {
            None => self.failure = Some(error),
            Some(_) => tracing::warn!("{error:#}"),
        }
    }

    /// Prints an input's line, as `json` or as `text`.
    pub fn print(&self, json: &impl Serialize, text: impl Display) -> io::Result<()> {
        let mut printed = Ok(());
        progress::above(|| {
            printed = match self.context.common.json {
                true => out::json(json),
                false => out::line(printable(&text.to_string())),
            };
        });
        printed
    }

    /// Prints the line of a change. A closed pipe leaves work undone, so it is a failure here.
    pub fn announce(&mut self, json: &impl Serialize, text: impl Display) {
        if let (Err(cause), false) = (self.print(json, text), self.has_failed()) {
            self.fail(anyhow!("stopped, because standard output cannot be written: {cause}"));
        }
    }

    pub fn no_data(&mut self, input: Record) {
        self.missing += 1;
        let name = input.location().and_then(Result::ok).map(|location| location.to_string());
        let name = name.or_else(|| serde_json::to_string(&input).ok()).unwrap_or_default();
        match self.context.common.json {
            true => self.announce(&Event::no_data(input, Timestamp::now()), name),
            false => tracing::warn!("no data: {name} does not exist"),
        }
    }

    /// Applies `--on-error`. A fault that is not the input's own always stops the command.
    pub fn error(&mut self, input: &Record, line: Option<u64>, error: Error) {
        let is_the_inputs = matches!(error.kind(), ErrorKind::Data | ErrorKind::Conflict);
        let reject = Reject { input, line, reason: error.to_string() };
        let error =
            line.iter().fold(error, |error, line| error.context(format_args!("line {line}")));
        match (self.on_error, &mut self.rejects) {
            _ if !is_the_inputs => return self.fail(error),
            (OnError::Stop, _) => return self.fail(error),
            (OnError::Discard, _) if error.kind() == ErrorKind::Data => {}
            (OnError::Discard, _) => tracing::warn!("{error}"),
            (OnError::Reject, Some(rejects)) => {
                tracing::warn!("rejected: {error}");
                rejects.add(&reject).unwrap_or_else(|cause| self.fail(cause));
            }
            (OnError::Reject, None) => {
                tracing::warn!("rejected: {}", serde_json::to_string(&reject).unwrap_or_default());
            }
        }
        self.in_error += 1;
    }

    /// Says what was `done` and what was not, and stores the rejects.
    pub async fn finish(mut self, done: String) -> anyhow::Result<Done> {
        let rejected = if self.on_error == OnError::Reject { self.in_error } else { 0 };
        let others = [
            (self.missing, "missing"),
            (rejected, "rejected"),
            (self.in_error - rejected, "discarded"),
        ];
        let others = others.iter().filter(|(number, _)| *number > 0);
        let others = others.map(|(number, word)| format!("; {} {word}", count(*number, "input")));
        tracing::info!("{done}{}", others.collect::<String>());
        if let Some(rejects) = self.rejects.take().filter(|_| rejected > 0)
            && !self.context.common.dry_run
            && let Err(error) = rejects.store(self.context).await
        {
            self.fail(error);
        }
        self.failure.map_or(Ok(Done::remarkable_if(self.missing + rejected > 0)), Err)
    }
}
