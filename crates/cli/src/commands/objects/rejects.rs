//! Where rejected inputs are kept.

use std::io::Write;

use bucketline::{
    Compression, Error, Location, Result,
    executor::Subject,
    sink::Encoding,
    store::{Condition, CopyOptions, Place},
};
use jiff::Timestamp;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::Context;

/// Lines that gather in a temporary file, and are stored when the command ends.
pub struct Rejects {
    target: Place,
    lines: NamedTempFile,
}

impl Rejects {
    pub async fn open(context: &Context, location: &Location) -> Result<Self> {
        let mut target = context.open(location)?;
        let is_json =
            |it: Encoding| it.format().writes_json() && it.compression() == Compression::None;
        if !Encoding::from_name(&target.name).is_some_and(is_json) {
            let time = Timestamp::now().strftime("%Y%m%dT%H%M%S%9fZ");
            target.name = format!("{}{time}.ndjson", target.folder());
        }
        if target.store.head(&target.name).await?.is_some() {
            return Err(Error::config(format!("--rejects: {} already exists", target.uri())));
        }
        Ok(Self { target, lines: NamedTempFile::new()? })
    }

    pub fn add(&mut self, reject: &impl Serialize) -> anyhow::Result<()> {
        Ok(writeln!(self.lines, "{}", serde_json::to_string(reject)?)?)
    }

    pub async fn store(self, context: &Context) -> Result<()> {
        let file = context.open(&Location::Local(self.lines.path().into()))?;
        let Some(Subject { store, info, .. }) = Subject::find(&file).await? else {
            return Err(Error::not_found(format!("the rejects in {} are gone", file.uri())));
        };
        let (Place { store: to, name }, options) = (&self.target, CopyOptions::default());
        to.copy(&*store, &info, name, Condition::Absent, &options).await?;
        tracing::info!("the rejected inputs are in {}", self.target.uri());
        Ok(())
    }
}
