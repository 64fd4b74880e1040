//! The three forms of input, one object, a prefix and records, as one stream.

use std::{cell::OnceCell, future::ready, path::Path};

use bucketline::{
    Error, Location, Result,
    executor::{Record, Subject},
    manifest::Runs,
    reader::Filter,
    store::Place,
};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use jiff::Timestamp;

use super::{Context, Flags, listing, records};

/// A record, and what it was found to name.
pub struct Input {
    pub record: Record,
    /// Its line on standard input.
    pub line: Option<u64>,
    pub named: Result<Named>,
}

pub enum Named {
    Object(Box<Subject>),
    /// An object that does not exist.
    Missing,
    /// No object at all, which is enough for `put`.
    Nothing,
}

impl Input {
    pub fn of(subject: Subject) -> Result<Self> {
        Ok(Self {
            record: Record::of(&subject)?,
            line: None,
            named: Ok(Named::Object(subject.into())),
        })
    }

    pub fn missing(place: &Place) -> Result<Self> {
        let record = Record::of(&serde_json::json!({ "uri": place.uri() }))?;
        Ok(Self { record, line: None, named: Ok(Named::Missing) })
    }
}

/// An error in this stream ends it. That of one input is inside the input.
pub type Inputs<'a> = LocalBoxStream<'a, Result<Input>>;

impl Flags {
    /// The inputs that the choosing flags let through at the time `now`.
    pub async fn inputs<'a>(
        &'a self,
        context: &'a Context,
        from: &Location,
        now: Timestamp,
        changes_source: bool,
    ) -> Result<Inputs<'a>> {
        let inputs = match from {
            Location::Stdio if self.recursive => {
                return Err(Error::config("-r takes a prefix; each record names one object"));
            }
            Location::Stdio => self.chosen(records::read(context, self)),
            _ if self.source.is_some() => {
                return Err(Error::config("--source is for records: give - in place of the URL"));
            }
            _ if self.recursive => {
                listing::below(context.open(from)?, &self.choosing, now, changes_source).await?
            }
            _ => self.chosen(stream::iter([one(&context.open(from)?).await]).boxed_local()),
        };
        let limits = [self.choosing.max_objects, self.choosing.limit];
        let most = limits.into_iter().flatten().min().and_then(|most| most.try_into().ok());
        let checked = inputs.map_ok(|input| match self.admit(&input.record) {
            Err(unmet) if input.named.is_ok() => Input { named: Err(unmet), ..input },
            _ => input,
        });
        Ok(checked.take(most.unwrap_or(usize::MAX)).boxed_local())
    }

    /// Applies the choosing flags to objects that were named one by one.
    fn chosen<'a>(&'a self, inputs: Inputs<'a>) -> Inputs<'a> {
        let filter = OnceCell::new();
        let is_wanted = move |subject: &Subject| {
            let filter =
                filter.get_or_init(|| self.filter(subject)).as_ref().map_err(Error::clone)?;
            Ok(filter.unwanted(subject.path(), &subject.info, Timestamp::now()).is_none())
        };
        let chosen = inputs.try_filter_map(move |input| {
            ready(match &input.named {
                Ok(Named::Object(subject)) => is_wanted(subject).map(|is| is.then_some(input)),
                _ => Ok(Some(input)),
            })
        });
        chosen.boxed_local()
    }

    fn filter(&self, subject: &Subject) -> Result<Filter> {
        let place = Place { store: subject.store.clone(), name: subject.info.name.clone() };
        let selection = self.choosing.selection(&place)?;
        if selection.run != Runs::All {
            return Err(Error::config("--run chooses among the objects of a prefix: add -r"));
        }
        Filter::new(&selection)
    }
}

async fn one(place: &Place) -> Result<Input> {
    let is_local_folder = || place.store.bucket().is_none() && Path::new(&place.uri()).is_dir();
    match Subject::find(place).await? {
        Some(subject) => Input::of(subject),
        None if place.name == place.folder() || is_local_folder() => {
            Err(Error::config(format!("{} is a folder: add -r for all under it", place.uri())))
        }
        None => Input::missing(place),
    }
}
