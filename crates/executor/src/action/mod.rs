//! Commands without their source, and how they become tasks.

mod entry;
mod locate;
mod parse;
mod target;

use bucketline_core::{Error, Location, Result};
use bucketline_layout::{Context, Template, Values, Variable};
use bucketline_store::Store;
use jiff::Timestamp;

use self::{entry::Entry, target::Target};
use crate::{
    IfExists, Record, StorageClass, Subject, Task,
    task::{Destination, Source, Step},
};

/// A command with its arguments. All text is a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verb {
    /// Create an object.
    Put {
        /// Its location.
        target: String,
        /// Its text.
        content: String,
    },
    /// Copy to this location. One that ends in `/` is a folder.
    Copy(String),
    /// Copy to this location, then delete the source.
    Move(String),
    /// Delete.
    Delete,
    /// Add this metadata, each `NAME=VALUE`, or `NAME` for the time as its value.
    Tag(Vec<String>),
    /// Change the storage class.
    SetClass(StorageClass),
}

/// How `put`, `cp` and `mv` write their target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// What to do when its name is taken.
    pub if_exists: IfExists,
    /// Metadata to add, each `KEY=VALUE`, or `KEY` for an empty value. Both are templates.
    pub metadata: Vec<String>,
    /// Its class, in place of the source's or the bucket's.
    pub storage_class: Option<StorageClass>,
}

/// A checked command without its source. It parses from text such as
/// `mv gs://archive/%SN% --if-exists rename`.
#[derive(Clone, Debug)]
pub struct Action {
    kind: Kind,
    if_exists: IfExists,
    metadata: Vec<Entry>,
    storage_class: Option<StorageClass>,
}

#[derive(Clone, Debug)]
enum Kind {
    Put(Target, Template),
    Copy(Target),
    Move(Target),
    Delete,
    Tag,
    SetClass(StorageClass),
}

impl Action {
    /// Checks the templates, and makes a relative local target absolute. Errors are `Config`.
    pub fn new(verb: Verb, options: Options) -> Result<Self> {
        let writes = matches!(verb, Verb::Put { .. } | Verb::Copy(_) | Verb::Move(_));
        if !writes && options != Options::default() {
            let flags = "--if-exists, --metadata and --storage-class";
            return Err(Error::config(format!("{flags} belong to put, cp and mv")));
        }
        let Options { if_exists, metadata, storage_class } = options;
        let mut metadata = Entry::parse_all(&metadata, "")?;
        let kind = match verb {
            Verb::Put { target, content } => {
                Kind::Put(Target::parse(&target)?, template(&content)?)
            }
            Verb::Copy(target) => Kind::Copy(Target::parse(&target)?),
            Verb::Move(target) => Kind::Move(Target::parse(&target)?),
            Verb::Delete => Kind::Delete,
            Verb::Tag(tags) if tags.is_empty() => return Err(Error::config("tag needs a name")),
            Verb::Tag(tags) => {
                metadata = Entry::parse_all(&tags, entry::THE_TIME)?;
                Kind::Tag
            }
            Verb::SetClass(class) => Kind::SetClass(class),
        };
        let action = Self { kind, if_exists, metadata, storage_class };
        match action.target() {
            Some(target) if target.is_local() => action.refuse_on_files().map(|()| action),
            _ => Ok(action),
        }
    }

    /// Takes a `cp` or `mv` target without placeholders as a folder, even with no `/` at its end.
    /// An action that was parsed from text does so already.
    pub fn for_many(mut self) -> Result<Self> {
        if let Kind::Copy(target) | Kind::Move(target) = &mut self.kind {
            target.make_folder()?;
        }
        Ok(self)
    }

    /// Whether this is `mv` or `rm`.
    pub fn removes_source(&self) -> bool {
        matches!(self.kind, Kind::Move(_) | Kind::Delete)
    }

    /// Whether this is `rm`.
    pub fn is_delete(&self) -> bool {
        matches!(self.kind, Kind::Delete)
    }

    /// Whether this is `mv`, `rm` or `set-class`, after which the source's generation is not live.
    pub fn ends_generation(&self) -> bool {
        self.removes_source() || matches!(self.kind, Kind::SetClass(_))
    }

    /// Whether this is `put`, `cp` or `mv`.
    pub fn has_target(&self) -> bool {
        self.target().is_some()
    }

    /// Whether the folder placeholder `subject` would become one at the target. Local folders
    /// have none, and `%FN%` of one is empty.
    pub fn mirrors(&self, subject: &Subject) -> bool {
        let task = self.plan(Some(subject), &Record::default(), subject.info.created).ok();
        let target = task.as_ref().and_then(Task::target);
        target.is_some_and(|uri| uri.ends_with('/') && uri.ends_with(subject.path()))
    }

    /// Whether any template draws on a record or on a source's name.
    pub fn needs_input(&self) -> bool {
        self.templates().any(|text| text.uses(Variable::Record) || text.uses(Variable::Source))
    }

    /// The folder that all targets lie in when the sources are in `source`: the target up to the
    /// last `/` before its first placeholder. `None` if there is no target, or if records choose it.
    pub fn target_folder(&self, source: &dyn Store) -> Option<Location> {
        self.target()?.folder(source.bucket())
    }

    /// Refuses what the objects of `source` cannot do: local files have no tags and no class.
    pub fn check(&self, source: &dyn Store) -> Result<()> {
        let feature = match &self.kind {
            _ if source.bucket().is_some() => return Ok(()),
            Kind::Tag => "tag",
            Kind::SetClass(_) => "set-class",
            _ if self.target().is_some_and(Target::is_in_source_bucket) => "a target under gs:///",
            _ => return Ok(()),
        };
        Err(Error::config(format!("{feature} needs objects in a bucket, not local files")))
    }

    /// Renders the action for one object, with no I/O. Only `put` can do without a subject. A field
    /// that `record` lacks is taken from the subject's own record.
    pub fn plan(
        &self,
        subject: Option<&Subject>,
        record: &Record,
        time: Timestamp,
    ) -> Result<Task> {
        let no_subject =
            || Error::data("no object is named; give uri, bucket and objectKey, or --source");
        let source = || subject.map(Source::of).ok_or_else(no_subject);
        if let Some(subject) = subject {
            self.check(&*subject.store)?;
        } else if self.templates().any(|template| template.uses(Variable::Source)) {
            return Err(no_subject().context("%SN%, %FN% and %BN% have no value"));
        }
        let lookup =
            |path: &[String]| record.field(path).or_else(|| Record::of(subject?).ok()?.field(path));
        let source_name = subject.map_or("", Subject::source_name);
        let context = &Context { source: source_name, record: &lookup, ..Context::at(time) };
        let metadata = || Entry::render_all(&self.metadata, context);
        let destination = |target: &Target| -> Result<_> {
            Ok(Destination {
                uri: target.render(subject, context)?,
                if_exists: self.if_exists,
                time,
                skip: 0,
                is_first_attempt: false,
                metadata: metadata()?,
                storage_class: self.storage_class,
            })
        };
        Ok(Task::new(match &self.kind {
            Kind::Put(target, content) => Step::Put {
                content: content.render(context, Values::Literal)?,
                to: destination(target)?,
            },
            Kind::Copy(target) => Step::Copy { source: source()?, to: destination(target)? },
            Kind::Move(target) => Step::Move { source: source()?, to: destination(target)? },
            Kind::Delete => Step::Delete { source: source()? },
            Kind::Tag => Step::Tag { source: source()?, metadata: metadata()? },
            Kind::SetClass(class) => Step::SetClass { source: source()?, class: *class },
        }))
    }

    fn target(&self) -> Option<&Target> {
        match &self.kind {
            Kind::Put(target, _) | Kind::Copy(target) | Kind::Move(target) => Some(target),
            _ => None,
        }
    }

    fn templates(&self) -> impl Iterator<Item = &Template> {
        let content = if let Kind::Put(_, content) = &self.kind { Some(content) } else { None };
        let entries = self.metadata.iter().flat_map(|entry| [&entry.key, &entry.value]);
        entries.chain(content).chain(self.target().map(|target| &target.rest))
    }

    fn refuse_on_files(&self) -> Result<()> {
        let flag = match (&self.metadata[..], self.storage_class) {
            ([], None) => return Ok(()),
            ([], Some(_)) => "--storage-class",
            _ => "--metadata",
        };
        Err(Error::config(format!("{flag} needs a target in a bucket, not a local one")))
    }
}

fn template(text: &str) -> Result<Template> {
    let template = Template::parse(text)?;
    template.allow(&[Variable::Source, Variable::Time, Variable::Record]).map(|()| template)
}
