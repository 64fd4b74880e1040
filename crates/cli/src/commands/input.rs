//! The sources of `run`, `cat` and `schema`.

use bucketline::{
    Error, Location, Result,
    pipeline::{Objects, Reading, Rejecting},
    reader::{Finder, Order, Settings, Shard},
    store::Place,
};
use clap::Args;

use super::Context;
use crate::args::{
    choosing::Choosing, discovery::Discovery, parsers::Parsers, parsing::Parsing, piping::is_pipe,
    rejects::Misfits, typing::Typing,
};

#[derive(Args)]
pub struct InputFlags {
    #[command(flatten)]
    pub choosing: Choosing,
    #[command(flatten)]
    pub discovery: Discovery,
    #[command(flatten)]
    parsing: Parsing,
    #[command(flatten)]
    parsers: Parsers,
    #[command(flatten)]
    typing: Typing,
    #[command(flatten)]
    pub misfits: Misfits,
}

/// Checked sources, and how to read them.
pub struct Input {
    /// Empty for standard input.
    pub places: Vec<Place>,
    pub finders: Vec<Finder>,
    pub reading: Reading,
    pub rejecting: Option<Rejecting>,
}

impl InputFlags {
    pub fn open(
        &self,
        context: &Context,
        sources: &[Location],
        shard: Option<Shard>,
    ) -> Result<Input> {
        let Self { choosing, discovery, parsing, parsers, typing, misfits } = self;
        let places: Vec<_> = match sources {
            [Location::Stdio] if shard.is_some() => {
                return Err(Error::config(
                    "shards split objects, and cannot split a pipe or --exec: pass --shard 0/1 for \
                     each task to take all of its own",
                ));
            }
            [Location::Stdio] => Vec::new(),
            _ if sources.contains(&Location::Stdio) => {
                return Err(Error::config("standard input cannot be mixed with other sources"));
            }
            _ if let Some(pipe) = sources.iter().find(|source| is_pipe(source)) => {
                return Err(Error::config(format!(
                    "{pipe} is a pipe: make it standard input, and give - as the only source"
                )));
            }
            _ => sources.iter().map(|source| context.open(source)).collect::<Result<_>>()?,
        };
        let rejecting = misfits.rejecting(context)?;
        let finder = |place: &Place| {
            let finder = Finder::new(place.clone(), &choosing.selection(place)?)?;
            rejecting.iter().try_fold(finder, |finder, to| finder.beside(&to.place))
        };
        let finders = places.iter().map(finder).collect::<Result<_>>()?;
        let following = discovery.following(&context.connector, &places, shard)?;
        let mut overrides = typing.overrides()?;
        overrides.set_on_drift(misfits.on_drift);
        let mut records = Settings {
            decode: parsers.options(parsing.options())?,
            download: discovery.download(),
            source_columns: parsing.source_columns,
            ..Settings::default()
        };
        records.decode.rejects = rejecting.is_some();
        let reading = Reading {
            records,
            overrides,
            order: choosing
                .order
                .unwrap_or(following.as_ref().map_or(Order::Name, |_| Order::Created)),
            limit: choosing.limit,
            max_objects: choosing.max_objects,
            on_change: discovery.on_change,
            watch: discovery.watch.then_some(discovery.poll),
            fail_if_empty: discovery.fail_if_empty,
            following,
            shard,
            ..Reading::default()
        };
        Ok(Input { places, finders, reading, rejecting })
    }
}

impl Input {
    pub fn is_stdin(&self) -> bool {
        self.places.is_empty()
    }

    /// The sources in words, the same however they were spelled or ordered.
    pub fn describe(&self) -> String {
        let mut uris: Vec<_> = self.places.iter().map(bare_uri).collect();
        uris.sort();
        uris.join(", ")
    }

    pub fn objects(self) -> Result<Objects> {
        if self.is_stdin() {
            Objects::stdin(self.reading)
        } else {
            Objects::new(self.finders, self.reading)
        }
    }
}

/// The URI of `place`, with or without its trailing slash alike.
pub fn bare_uri(place: &Place) -> String {
    let mut uri = place.folder_uri();
    uri.pop();
    uri
}
