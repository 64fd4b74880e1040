use bucketline::{Error, Location, executor::Subject};
use futures::TryStreamExt;
use jiff::Timestamp;

use super::{
    Context, Flags,
    inputs::{Input, Named},
    report::Report,
};
use crate::{exit::Done, ui::words};

pub async fn execute(context: &Context, from: &Location, mut flags: Flags) -> anyhow::Result<Done> {
    if *from != Location::Stdio && !flags.recursive {
        let place = context.open(from)?;
        flags.recursive = place.name == place.folder() || Subject::find(&place).await?.is_none();
    }
    let mut report = Report::new(context, &flags).await?;
    let mut inputs = flags.inputs(context, from, Timestamp::now(), false).await?;
    let (mut objects, mut bytes) = (0, 0);
    while !report.has_failed()
        && let Some(Input { record, line, named }) = inputs.try_next().await?
    {
        match named {
            Ok(Named::Object(subject)) => {
                let (size, created) = (subject.info.size, subject.info.created);
                report
                    .print(&subject, format_args!("{size:>12}  {created:.0}  {}", subject.uri()))?;
                (objects, bytes) = (objects + 1, bytes + size);
            }
            Ok(Named::Missing) => report.no_data(record),
            Ok(Named::Nothing) => report.error(&record, line, Error::data("no object is named")),
            Err(error) => report.error(&record, line, error),
        }
    }
    report.finish(words::objects(objects, bytes)).await
}
