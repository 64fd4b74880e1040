//! One tree for every spelling of a placeholder.

mod parse;
mod path;
mod predicate;
mod time;

use std::{fmt, str::FromStr};

use bucketline_core::{Error, Result};
use jiff::Timestamp;

pub use self::predicate::Predicate;
use self::{path::PathPart, time::TimeFormat};
use crate::hive;

/// Text with placeholders, in any mix of four spellings. Times are UTC.
///
/// | spelling | placeholders |
/// |---|---|
/// | Go | `{{.Date}}`, `{{.StartedAt}}`, `{{.StartedAt.Format "2006-01"}}`, `{{.Resource}}`, `{{.Run}}`, `{{.Record.user.id}}`, and `{{"any text"}}` |
/// | Java dates | `#{datetime:yyyy-MM-dd}` |
/// | percent | `%SN%`, `%FN%`, `%BN%`, `%TS%`, `%DATE%`, `%TIME%` |
/// | expressions | `${record:value('/user/id')}` or `${record:valueOrDefault('/user/id', 'none')}`, inside any of `file:fileName`, `file:parentPath`, `file:removeExtension`, `file:fileExtension` and `file:pathElement` |
///
/// A `%`, `$` or `#` that opens no placeholder is text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    text: String,
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Node {
    Text(String),
    Time(TimeFormat),
    Resource,
    Run,
    Source,
    Field(Vec<String>),
    /// A field, and the text for a record without it.
    Or(Box<Node>, String),
    Path(PathPart, Box<Node>),
}

/// What a placeholder draws on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// [`Context::time`].
    Time,
    /// [`Context::resource`].
    Resource,
    /// [`Context::run`].
    Run,
    /// [`Context::source`].
    Source,
    /// [`Context::record`].
    Record,
}

impl Variable {
    fn spellings(self) -> &'static str {
        match self {
            Self::Time => "{{.Date}}, {{.StartedAt}}, #{datetime:PATTERN}, %TS%, %DATE%, %TIME%",
            Self::Resource => "{{.Resource}}",
            Self::Run => "{{.Run}}",
            Self::Source => "%SN%, %FN%, %BN%",
            Self::Record => "{{.Record.FIELD}}, ${record:value('/FIELD')}",
        }
    }
}

/// Gives the text of a record's field from its path, or `None` if it is null or absent.
pub type Lookup<'a> = &'a dyn Fn(&[String]) -> Option<String>;

/// The values of the variables.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The moment that all time placeholders show.
    pub time: Timestamp,
    /// The resource being written.
    pub resource: &'a str,
    /// The run's id.
    pub run: &'a str,
    /// The source object's name, with its folders.
    pub source: &'a str,
    /// The current record.
    pub record: Lookup<'a>,
}

impl Context<'_> {
    /// A context with a time and nothing else.
    pub fn at(time: Timestamp) -> Self {
        Self { time, resource: "", run: "", source: "", record: &|_| None }
    }
}

/// How values enter the rendered text. The template's own text and times are never changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// As they are. A null or absent field is a `Data` error.
    Literal,
    /// Through [`hive::escape`].
    Escaped,
}

impl Template {
    /// Parses `text`. A placeholder that is unknown or unfinished is a `Config` error.
    pub fn parse(text: &str) -> Result<Self> {
        let nodes = parse::nodes(text).map_err(|e| e.context(format_args!("template `{text}`")))?;
        Ok(Self { text: text.into(), nodes })
    }

    /// Whether any placeholder draws on `variable`.
    pub fn uses(&self, variable: Variable) -> bool {
        self.variables().any(|used| used == variable)
    }

    /// The text that it renders to, if that never varies.
    pub fn fixed(&self) -> Option<String> {
        let text = self.render(&Context::at(Timestamp::UNIX_EPOCH), Values::Literal);
        text.ok().filter(|_| self.variables().next().is_none())
    }

    /// The paths of the record's fields that it draws on.
    pub fn fields(&self) -> impl Iterator<Item = &[String]> {
        self.nodes.iter().filter_map(Node::field)
    }

    /// Refuses the template if it draws on anything but `allowed`.
    pub fn allow(&self, allowed: &[Variable]) -> Result<()> {
        let Some(used) = self.variables().find(|used| !allowed.contains(used)) else {
            return Ok(());
        };
        let choices: Vec<_> = allowed.iter().map(|variable| variable.spellings()).collect();
        let advice = match choices[..] {
            [] => "write plain text".into(),
            _ => format!("choose from {}", choices.join(", ")),
        };
        let used = used.spellings();
        Err(Error::config(format!("template `{self}`: {used} cannot be used here; {advice}")))
    }

    /// Fills in the placeholders.
    pub fn render(&self, context: &Context<'_>, values: Values) -> Result<String> {
        let render = |node: &Node| match (node, values, node.value(context)?) {
            (Node::Text(_) | Node::Time(_), _, Some(text)) => Ok(text),
            (_, Values::Literal, Some(text)) => Ok(text),
            (_, Values::Escaped, value) => Ok(hive::escape(value.as_deref())),
            (_, Values::Literal, None) => {
                Err(Error::data(format!("template `{self}`: {}", node.absence(context))))
            }
        };
        self.nodes.iter().map(render).collect()
    }

    /// The template with a `*` for each folder level that a placeholder fills.
    pub(crate) fn pattern(&self, literal: impl Fn(&str) -> String) -> String {
        let spell = |node: &Node| match node {
            Node::Text(text) => literal(text),
            _ => {
                let sample = node.value(&Context::at(Timestamp::UNIX_EPOCH)).ok().flatten();
                "*/".repeat(sample.map_or(0, |text| text.matches('/').count())) + "*"
            }
        };
        self.nodes.iter().map(spell).collect()
    }

    fn variables(&self) -> impl Iterator<Item = Variable> {
        self.nodes.iter().filter_map(Node::variable)
    }
}

impl Node {
    fn variable(&self) -> Option<Variable> {
        match self {
            Self::Text(_) => None,
            Self::Time(_) => Some(Variable::Time),
            Self::Resource => Some(Variable::Resource),
            Self::Run => Some(Variable::Run),
            Self::Source => Some(Variable::Source),
            Self::Field(_) => Some(Variable::Record),
            Self::Or(inner, _) | Self::Path(_, inner) => inner.variable(),
        }
    }

    fn field(&self) -> Option<&[String]> {
        match self {
            Self::Field(path) => Some(path),
            Self::Or(inner, _) | Self::Path(_, inner) => inner.field(),
            _ => None,
        }
    }

    fn value(&self, context: &Context<'_>) -> Result<Option<String>> {
        Ok(match self {
            Self::Text(text) => Some(text.clone()),
            Self::Time(format) => Some(format.render(context.time)?),
            Self::Resource => Some(context.resource.into()),
            Self::Run => Some(context.run.into()),
            Self::Source => Some(context.source.into()),
            Self::Field(path) => (context.record)(path),
            Self::Or(field, default) => field.value(context)?.or_else(|| Some(default.clone())),
            Self::Path(part, path) => {
                path.value(context)?.and_then(|path| part.of(&path).map(String::from))
            }
        })
    }

    /// Says why this node has no value.
    fn absence(&self, context: &Context<'_>) -> String {
        match self {
            Self::Field(path) => format!("the record has no value in /{}", path.join("/")),
            Self::Path(_, path) if path.value(context) == Ok(None) => path.absence(context),
            _ => "the path has too few elements for file:pathElement".into(),
        }
    }

    fn path(self, part: PathPart) -> Self {
        Self::Path(part, Box::new(self))
    }
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
