//! Tells a retry of a finished run from another job that was given the same id.

use std::collections::BTreeSet;

use bucketline::{
    Error, Result,
    layout::resource_of,
    manifest::{self, Runs},
    pipeline::Settings,
    store::Place,
};

use super::Run;
use crate::commands::input::Input;

impl Run {
    /// Refuses a `--run-id` whose committed run holds only other resources than this one would
    /// write. To report that as done would drop the records in silence.
    pub(super) async fn check_run_id(
        &self,
        input: &Input,
        destination: &Place,
        settings: &Settings,
    ) -> Result<()> {
        let (Some(run), None) = (&settings.sink.run, settings.continuous) else { return Ok(()) };
        let Some(ours) = self.resources(input, settings)? else { return Ok(()) };
        let writes = manifest::list(destination, &Runs::One(run.clone())).await?;
        let entries = writes.iter().flat_map(|write| &write.manifest.resources);
        let theirs: BTreeSet<_> = entries.map(|entry| entry.name.clone()).collect();
        match theirs.first() {
            Some(other) if theirs.is_disjoint(&ours) => Err(Error::config(format!(
                "the run {run} is already committed, with the resource {other:?} and none of \
                 this job's: give each job a --run-id of its own"
            ))),
            _ => Ok(()),
        }
    }

    /// All that the resources can be called, unless that depends on what is read.
    fn resources(&self, input: &Input, settings: &Settings) -> Result<Option<BTreeSet<String>>> {
        let template = self.writing.source_resource(&settings.sink)?;
        let varies = template.as_ref().is_some_and(|template| template.fixed().is_none());
        Ok(if settings.sink.resource.is_some() || varies {
            None
        } else if template.is_some() || input.is_stdin() {
            Some([self.pipe_resource(&settings.sink)?].into())
        } else {
            let as_file_or_folder = |place: &Place| [place.uri(), place.folder_uri()];
            let uris = input.places.iter().flat_map(as_file_or_folder);
            Some(uris.map(|uri| resource_of(&uri)).collect())
        })
    }
}
