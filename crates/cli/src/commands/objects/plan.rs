//! Turns inputs into tasks, and refuses those that would get in each other's way.

use std::borrow::Borrow;

use bucketline::{
    Error, ErrorKind, Result,
    executor::{Claims, Executor, Record, StorageClass, Subject, Task},
    store::Place,
};
use futures::TryStreamExt;
use jiff::Timestamp;

use super::{
    inputs::{Input, Named},
    report::{OnError, Report},
    work::Work,
};

pub struct Job {
    pub task: Task,
    pub record: Record,
    pub line: Option<u64>,
    /// The task ends a generation inside its minimum storage duration.
    pub is_early: bool,
}

impl Borrow<Task> for Job {
    fn borrow(&self) -> &Task {
        &self.task
    }
}

impl Work<'_> {
    /// Finds what is wrong with the command as a whole, before anything is changed. For the copies
    /// or moves of a prefix this takes a listing, which also tells their number.
    pub(super) async fn prepare(
        &self,
        start: Timestamp,
        on_error: OnError,
    ) -> Result<(Executor, Option<u64>)> {
        let Self { context, action, flags, .. } = self;
        let executor = Executor::new(context.connector.clone()).dry_run(context.common.dry_run);
        let Some(from) = self.from.as_ref().filter(|_| !self.reads_records()) else {
            return Ok((executor, None));
        };
        let from = context.open(from)?;
        action.check(&*from.store)?;
        if !flags.recursive || !action.has_target() {
            return Ok((executor, None));
        }
        let (mut claims, mut tasks, mut shared) = (Claims::default(), 0, None::<String>);
        let mut inputs = self.inputs(start).await?;
        while let Some(Input { record, named, .. }) = inputs.try_next().await? {
            let planned = named.and_then(|named| match named {
                Named::Object(subject) => self.plan(Some(&subject), &record, start),
                _ => Ok(None),
            });
            let mut task = match planned {
                Ok(Some(task)) => task,
                Err(error) if on_error == OnError::Stop => return Err(error),
                _ => continue,
            };
            claims
                .admit(&mut task)
                .and_then(|()| self.check_outside(&from, &task))
                .map_err(misuse)?;
            let target = task.target().unwrap_or_default();
            let prefix = shared.get_or_insert_with(|| target.into());
            while !target.starts_with(&**prefix) {
                prefix.pop();
            }
            tasks += 1;
        }
        // Targets in several buckets share no whole bucket name.
        let in_one_bucket =
            |prefix: &String| prefix.starts_with("gs://") && prefix.matches('/').count() > 2;
        let executor = match shared.filter(in_one_bucket) {
            Some(prefix) => executor.surveyed(&context.open(&prefix.parse()?)?, tasks).await?,
            None => executor,
        };
        Ok((executor, Some(tasks as u64)))
    }

    /// Refuses a target that a listing of `prefix` would take for a source.
    fn check_outside(&self, prefix: &Place, task: &Task) -> Result<()> {
        let folder = prefix.folder_uri();
        let is_shallow = self.flags.choosing.selection(prefix)?.no_recurse;
        match task.target().and_then(|target| target.strip_prefix(&folder)) {
            Some(path) if !(is_shallow && path.contains('/')) => Err(Error::conflict(format!(
                "cannot {task}: the target is inside the source {folder}; choose one outside it, \
                 or a subfolder with --no-recurse"
            ))),
            _ => Ok(()),
        }
    }

    /// The task, unless the subject is a folder placeholder that has no counterpart at the target.
    fn plan(
        &self,
        subject: Option<&Subject>,
        record: &Record,
        time: Timestamp,
    ) -> Result<Option<Task>> {
        let Self { context, action, flags, .. } = self;
        if let Some(subject) = subject.filter(|_| flags.recursive && action.has_target())
            && subject.info.name.ends_with('/')
            && subject.info.size == 0
            && !action.mirrors(subject)
        {
            return Ok(None);
        }
        let task = action.plan(subject, record, time)?;
        if let Some(target) = task.target() {
            let source = task.source().map(|uri| context.open(&uri.parse()?)).transpose()?;
            context.check_keys(source.as_slice(), &context.open(&target.parse()?)?)?;
        }
        // Only a prefix or a stream can have been left half done.
        Ok(Some(if flags.recursive || self.reads_records() { task } else { task.first_attempt() }))
    }

    /// The job for an input. One that has none is reported.
    pub(super) fn job(
        &self,
        input: Input,
        start: Timestamp,
        claims: &mut Claims,
        report: &mut Report<'_>,
    ) -> Option<Job> {
        let Input { record, line, named } = input;
        let time = if self.reads_records() { Timestamp::now() } else { start };
        let (planned, is_early) = match named {
            Ok(Named::Object(subject)) => (
                self.plan(Some(&subject), &record, time),
                self.action.ends_generation() && StorageClass::is_early(&subject.info, time),
            ),
            Ok(Named::Nothing) => (self.plan(None, &record, time), false),
            // A `put` can do without the object if its record says enough.
            Ok(Named::Missing) => match self.plan(None, &record, time) {
                Err(_) => {
                    report.no_data(record);
                    return None;
                }
                planned => (planned, false),
            },
            Err(error) => (Err(error), false),
        };
        let admitted = planned.transpose()?.and_then(|mut task| match claims.admit(&mut task) {
            Err(collision) if !self.reads_records() => Err(misuse(collision)),
            admitted => admitted.map(|()| task),
        });
        let task = admitted.map_err(|error| report.error(&record, line, error)).ok()?;
        Some(Job { task, record, line, is_early })
    }
}

fn misuse(collision: Error) -> Error {
    Error::new(ErrorKind::Config, collision.to_string())
}
