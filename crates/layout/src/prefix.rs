//! The part of a destination that lies below its fixed folder.

use bucketline_core::{Error, Result};
use jiff::Timestamp;

use crate::{Context, Template, Values, Variable, hidden::folder_problem, split_folder};

const DATETIME: &str = "#{datetime";

/// What stands between a destination's root and the rest of each key: the folders from the first
/// `#{datetime:…}` on, and in the flat layout the stem of the names. The default is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prefix {
    text: String,
    /// Without a `#{datetime:…}` the text is literal, as every other name is.
    template: Option<Template>,
}

impl Prefix {
    /// Whether `destination` holds a `#{datetime:…}`.
    pub fn is_in(destination: &str) -> bool {
        destination.contains(DATETIME)
    }

    /// Cuts `destination` into its root and its prefix. With `has_stem`, what follows its last
    /// slash starts the names of objects. Otherwise that is a folder too.
    pub fn split(destination: &str, has_stem: bool) -> Result<(&str, Self)> {
        let fixed = match destination.find(DATETIME) {
            Some(at) => &destination[..at],
            None if has_stem => destination,
            None => return Ok((destination, Self::default())),
        };
        let (root, rest) = destination.split_at(split_folder(fixed).0.len());
        if has_stem && (rest.is_empty() || rest.ends_with('/')) {
            return Err(Error::config(
                "the flat layout needs a stem for its names: end the destination in one, \
                 as in gs://bucket/logs/events",
            ));
        }
        let bare = rest.strip_suffix('/').unwrap_or(rest);
        let text = if has_stem { bare.into() } else { format!("{bare}/") };
        let template = Self::is_in(rest).then(|| Template::parse(&text)).transpose()?;
        template.iter().try_for_each(|template| template.allow(&[Variable::Time]))?;
        let prefix = Self { text, template };
        let sample = prefix.render(Timestamp::UNIX_EPOCH)?;
        match folder_problem(sample.strip_suffix('/').filter(|_| !has_stem).unwrap_or(&sample)) {
            Some(problem) => Err(Error::config(format!("{rest:?} cannot be a prefix: {problem}"))),
            None => Ok((root, prefix)),
        }
    }

    /// The prefix as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A file pattern for the prefix at any time. `literal` spells the text between placeholders.
    pub fn pattern(&self, literal: impl Fn(&str) -> String) -> String {
        self.template.as_ref().map_or_else(|| literal(&self.text), |it| it.pattern(&literal))
    }

    /// The prefix of an object that is opened at `time`.
    pub fn render(&self, time: Timestamp) -> Result<String> {
        match &self.template {
            Some(template) => template.render(&Context::at(time), Values::Literal),
            None => Ok(self.text.clone()),
        }
    }
}
