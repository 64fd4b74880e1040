//! `ls`, `put`, `cp`, `mv`, `rm`, `tag` and `set-class`.

mod conditions;
mod inputs;
mod listing;
mod ls;
mod plan;
mod records;
mod rejects;
mod report;
mod work;

use std::num::NonZeroUsize;

use bucketline::{
    Error, Location, Result,
    executor::{Action, DEFAULT_CONCURRENCY, IfExists, Options, StorageClass, Verb},
    layout::Template,
    store::RequestLimit,
};
use clap::{Args, Subcommand};

use self::{
    conditions::{Field, Precondition},
    report::OnError,
    work::Work,
};
use super::Context;
use crate::{args::choosing::Choosing, exit::Done};

const SOURCE: &str = "An object, a prefix with -r, or - for NDJSON records on standard input";

#[derive(Subcommand)]
pub enum Objects {
    /// List an object, or all under a prefix
    Ls {
        #[arg(value_name = "URL", help = SOURCE)]
        from: Location,
        #[command(flatten)]
        flags: Flags,
    },
    /// Create an object, or one for each record on standard input
    Put(Put),
    /// Copy objects
    Cp(Transfer),
    /// Move objects
    Mv(Transfer),
    /// Delete objects
    Rm {
        #[arg(value_name = "URL", help = SOURCE)]
        from: Location,
        /// Confirm that -r is meant for a whole bucket
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Add metadata to objects
    Tag {
        #[arg(value_name = "URL", help = SOURCE)]
        from: Location,
        /// Templates. Without a value, the time is the value
        #[arg(value_name = "NAME[=VALUE]", required_unless_present = "metadata")]
        tags: Vec<String>,
        /// The same as NAME[=VALUE]
        #[arg(long, value_name = "KEY[=VALUE]")]
        metadata: Vec<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Change the storage class of objects
    SetClass {
        #[arg(value_name = "URL", help = SOURCE)]
        from: Location,
        /// standard, nearline, coldline or archive
        class: StorageClass,
        #[command(flatten)]
        flags: Flags,
    },
}

#[derive(Args)]
pub struct Put {
    /// The new object, as a template. Add - to read records even if no template draws on them
    #[arg(value_name = "URL", required = true, num_args = 1..=2)]
    urls: Vec<String>,
    /// Its text
    #[arg(long, value_name = "TEMPLATE", allow_hyphen_values = true)]
    content: String,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
pub struct Transfer {
    #[arg(value_name = "SRC", help = SOURCE)]
    from: Location,
    /// A name, a folder that ends in '/', or a template such as gs://archive/%DATE%/%FN%
    #[arg(value_name = "DST")]
    to: String,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
#[command(next_help_heading = "The target")]
struct TargetFlags {
    /// What to do when its name is taken
    #[arg(long, value_name = "fail|overwrite|rename", default_value = "fail")]
    if_exists: IfExists,
    /// Metadata to add. Both are templates
    #[arg(long, value_name = "KEY[=VALUE]")]
    metadata: Vec<String>,
    /// standard, nearline, coldline or archive
    #[arg(long, value_name = "CLASS")]
    storage_class: Option<StorageClass>,
}

#[derive(Args)]
#[command(next_help_heading = "Many objects")]
pub struct Flags {
    /// Take all objects under the prefix
    #[arg(long, short)]
    recursive: bool,
    /// The object that a record names, in place of its uri, or its bucket and objectKey
    #[arg(long, value_name = "TEMPLATE")]
    source: Option<Template>,
    /// A record without a value in this field is in error
    #[arg(long, value_name = "FIELD")]
    require: Vec<Field>,
    /// A record whose field does not match is in error. It also takes a condition, such as ${record:value('/size') > 0}
    #[arg(long = "where", value_name = "FIELD=GLOB")]
    preconditions: Vec<Precondition>,
    /// What to do with an input in error [default: stop; reject with --rejects]
    #[arg(long, value_name = "stop|discard|reject")]
    on_error: Option<OnError>,
    /// A folder or a new .ndjson file for the rejected inputs
    #[arg(long, value_name = "LOCATION")]
    rejects: Option<Location>,
    /// The most requests in flight, or local files worked on, at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CONCURRENCY)]
    concurrency: NonZeroUsize,
    #[command(flatten)]
    choosing: Choosing,
}

impl Objects {
    /// What `--concurrency` allows. At 1, one object follows the other. A dry run sends no batch,
    /// because that is a `POST` even if it only reads.
    pub fn request_limit(&self, is_dry_run: bool) -> RequestLimit {
        let (Self::Ls { flags, .. }
        | Self::Put(Put { flags, .. })
        | Self::Cp(Transfer { flags, .. })
        | Self::Mv(Transfer { flags, .. })
        | Self::Rm { flags, .. }
        | Self::Tag { flags, .. }
        | Self::SetClass { flags, .. }) = self;
        let most = flags.concurrency;
        RequestLimit { most, batches: most.get() > 1 && !is_dry_run }
    }

    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let plain = |verb| Action::new(verb, Options::default());
        let (from, action, flags, words) = match self {
            Self::Ls { from, flags } => return ls::execute(context, &from, flags).await,
            Self::Put(put) => return put.work(context)?.execute().await,
            Self::Cp(Transfer { from, to, target, flags }) => {
                (from, target.action(Verb::Copy(to)), flags, ["copy", "copied"])
            }
            Self::Mv(Transfer { from, to, target, flags }) => {
                (from, target.action(Verb::Move(to)), flags, ["move", "moved"])
            }
            Self::Rm { from, yes, flags } => {
                if flags.recursive && !yes && !context.common.dry_run && from != Location::Stdio {
                    refuse_everything(context, &from)?;
                }
                (from, plain(Verb::Delete), flags, ["delete", "deleted"])
            }
            Self::Tag { from, tags, metadata, flags } => {
                (from, plain(Verb::Tag([tags, metadata].concat())), flags, ["tag", "tagged"])
            }
            Self::SetClass { from, class, flags } => {
                (from, plain(Verb::SetClass(class)), flags, ["re-class", "re-classed"])
            }
        };
        let action = if flags.recursive { action?.for_many()? } else { action? };
        Work { context, from: Some(from), action, flags, words }.execute().await
    }
}

impl Put {
    fn work(self, context: &Context) -> Result<Work<'_>> {
        let Self { urls, content, target, mut flags } = self;
        let (dashes, urls): (Vec<_>, Vec<_>) = urls.into_iter().partition(|url| url == "-");
        let url = match &urls[..] {
            [url] => Some(url.clone()),
            [] => flags.source.take().map(|template| template.to_string()),
            _ => None,
        };
        let url = url.filter(|_| !flags.recursive).ok_or_else(|| {
            Error::config("put takes the URL of the new object, which may be a template, and no -r")
        })?;
        let action = target.action(Verb::Put { target: url, content })?;
        let from = (action.needs_input() || !dashes.is_empty()).then_some(Location::Stdio);
        Ok(Work { context, from, action, flags, words: ["create", "created"] })
    }
}

impl TargetFlags {
    fn action(self, verb: Verb) -> Result<Action> {
        let Self { if_exists, metadata, storage_class } = self;
        Action::new(verb, Options { if_exists, metadata, storage_class })
    }
}

fn refuse_everything(context: &Context, prefix: &Location) -> Result<()> {
    match context.open(prefix)?.name.is_empty() {
        true => Err(Error::config(format!(
            "rm -r would go through all of {prefix}: confirm with --yes, or look with --dry-run"
        ))),
        false => Ok(()),
    }
}
