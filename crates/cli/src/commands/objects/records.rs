//! Records on standard input, and the objects that they name.

use std::{
    io::{self, BufRead, Read},
    path::Path,
    str::FromStr,
    thread,
};

use bucketline::{
    Error, ErrorKind, Location, Result,
    executor::{Record, Subject},
    store::Place,
};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use tokio::sync::mpsc;

use super::{
    Context, Flags,
    inputs::{Input, Inputs, Named},
};

const LONGEST_LINE: u64 = 1 << 20;

/// Looks the records' objects up, many at once, and gives them in their order as they come.
pub fn read<'a>(context: &'a Context, flags: &'a Flags) -> Inputs<'a> {
    let inputs = lines().map_ok(move |(number, bytes)| async move {
        let (line, text) = (
            Some(number),
            str::from_utf8(&bytes).map_err(|_| Error::data("the record is not UTF-8")),
        );
        Ok(match text.and_then(Record::from_str) {
            Ok(record) if is_imagined(&record) && !context.common.dry_run => {
                let advice = "the record comes from a --dry-run: pass that flag here too";
                Input { named: Err(Error::data(advice)), record, line }
            }
            Ok(record) => Input { named: look_up(context, flags, &record).await, record, line },
            Err(error) => {
                let record = Record::of(&String::from_utf8_lossy(bytes.trim_ascii_end()))?;
                Input { record, line, named: Err(error) }
            }
        })
    });
    inputs.try_buffered(flags.concurrency.get()).boxed_local()
}

/// Whether `record` is the event of something that a dry run did not do.
fn is_imagined(record: &Record) -> bool {
    record.field(&["type"]).is_some_and(|it| it.starts_with("gcs-object-"))
        && record.field(&["dry_run"]).is_some_and(|it| it == "true")
}

/// The lines that are not blank, after their numbers.
fn lines() -> impl Stream<Item = Result<(u64, Vec<u8>)>> {
    let (sender, mut receiver) = mpsc::channel(16);
    thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        for number in 1.. {
            let mut line = Vec::new();
            let read = match stdin.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
                Ok(0) => break,
                Ok(size) if size as u64 == LONGEST_LINE => Err(Error::data(format!(
                    "line {number} of standard input is 1 MiB or longer: give one record a line"
                ))),
                Ok(_) if line.trim_ascii().is_empty() => continue,
                Ok(_) => Ok((number, line)),
                Err(cause) => Err(Error::from(cause).context("cannot read standard input")),
            };
            if read.is_err() | sender.blocking_send(read).is_err() {
                break;
            }
        }
    });
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

async fn look_up(context: &Context, flags: &Flags, record: &Record) -> Result<Named> {
    flags.admit(record)?;
    if record.field(&["type"]).is_some_and(|kind| kind == "no-data") {
        return Ok(Named::Missing);
    }
    let own = record.location();
    let location = match &flags.source {
        None => own.clone(),
        Some(template) => Some(record.locate(template, Timestamp::now())?.parse()),
    };
    let Some(location) = location else { return Ok(Named::Nothing) };
    // A record's generation is that of its own object, and `--source` may name another.
    let pin = if own.is_none_or(|own| own == location) { record.generation()? } else { None };
    let place = match location {
        Ok(Location::Stdio) => return Err(Error::data("- names no object")),
        Ok(location) => context.open(&location)?,
        Err(cause) => return Err(Error::new(ErrorKind::Data, cause.to_string())),
    };
    Ok(match Subject::find(&place).await? {
        Some(subject) if pin.is_some_and(|pin| pin != subject.info.generation) => {
            return Err(replaced(&place.uri()));
        }
        Some(subject) => Named::Object(Subject { base: base(context, &place)?, ..subject }.into()),
        None => Named::Missing,
    })
}

/// A record's object keeps its folders: all of them in a bucket, and for a local file those below
/// the current one.
fn base(context: &Context, object: &Place) -> Result<String> {
    if object.store.bucket().is_some() {
        return Ok(String::new());
    }
    let here = context.open(&Location::Local(Path::new(".").into()))?.folder();
    Ok(if object.name.starts_with(&here) { here } else { String::new() })
}

pub fn replaced(uri: &str) -> Error {
    Error::conflict(format!("{uri} was replaced meanwhile, and is left alone"))
}
