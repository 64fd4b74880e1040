//! Reads the four spellings into nodes.

use bucketline_core::{Error, Result};

use super::{Node, PathPart, TimeFormat};
use crate::field_path;

const MAX_NESTING: usize = 16;
const FIELDS: &str = "{{.Date}}, {{.StartedAt}}, {{.StartedAt.Format \"2006-01-02\"}}, \
    {{.Resource}}, {{.Run}}, {{.Record.FIELD}}";
const FUNCTIONS: &str = "record:value, record:valueOrDefault, file:fileName, file:parentPath, \
    file:removeExtension, file:fileExtension, file:pathElement, and in a condition str:contains, \
    str:endsWith, str:startsWith";

pub(super) fn nodes(text: &str) -> Result<Vec<Node>> {
    let mut cursor = Cursor(text);
    let mut nodes = Vec::new();
    while let Some(first) = cursor.0.chars().next() {
        if let Some(node) = cursor.placeholder()? {
            nodes.push(node);
            continue;
        }
        cursor.0 = &cursor.0[first.len_utf8()..];
        match nodes.last_mut() {
            Some(Node::Text(text)) => text.push(first),
            _ => nodes.push(Node::Text(first.into())),
        }
    }
    Ok(nodes)
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    /// Reads the placeholder that starts here, if one does.
    fn placeholder(&mut self) -> Result<Option<Node>> {
        let mut ahead = *self;
        let (node, close) = match self.0.as_bytes() {
            // Of `{{{.Run}}}`, the outer braces are text.
            [b'{', b'{', b'{', ..] => return Ok(None),
            [b'{', b'{', ..] if ahead.eat("{{") => (ahead.action()?, "}}"),
            [b'#', ..] if ahead.eat("#{") && ahead.eat("datetime") => (ahead.datetime()?, "}"),
            [b'$', ..] if ahead.eat("${") && ahead.at_call() => (ahead.expression(0)?, "}"),
            [b'%', ..] => return Ok(self.percent()),
            _ => return Ok(None),
        };
        ahead.expect(close)?;
        *self = ahead;
        Ok(Some(node))
    }

    /// The inside of `{{…}}`.
    fn action(&mut self) -> Result<Node> {
        if let Some(text) = self.quoted()? {
            return Ok(Node::Text(text.into()));
        }
        let name = self.take_while(|c| !c.is_whitespace() && !"}\"`".contains(c));
        Ok(match name {
            ".Date" => Node::Time(TimeFormat::fixed("%Y-%m-%d")),
            ".StartedAt" => Node::Time(TimeFormat::fixed("%Y%m%dT%H%M%SZ")),
            ".StartedAt.Format" => Node::Time(TimeFormat::go(self.argument(name)?)),
            ".Resource" => Node::Resource,
            ".Run" => Node::Run,
            _ => match name.strip_prefix(".Record.") {
                Some(path) => Node::Field(field_path(path, '.')?),
                None => return Err(unknown("field", name, FIELDS)),
            },
        })
    }

    /// What follows `#{datetime`.
    fn datetime(&mut self) -> Result<Node> {
        self.expect(":")?;
        match self.take_while(|c| c != '}').trim() {
            "" => Err(Error::config("#{datetime:} needs a pattern, such as yyyy-MM-dd")),
            pattern => TimeFormat::java(pattern).map(Node::Time),
        }
    }

    fn percent(&mut self) -> Option<Node> {
        let (name, rest) = self.0[1..].split_once('%')?;
        let node = match name {
            "SN" => Node::Source,
            "FN" => Node::Source.path(PathPart::FileName),
            "BN" => Node::Source.path(PathPart::FileName).path(PathPart::WithoutExtension),
            "TS" => Node::Time(TimeFormat::fixed("%Y%m%d-%H%M%S")),
            "DATE" => Node::Time(TimeFormat::fixed("%Y%m%d")),
            "TIME" => Node::Time(TimeFormat::fixed("%H%M%S")),
            _ => return None,
        };
        self.0 = rest;
        Some(node)
    }

    /// Whether a function's name comes next. A shell's `${HOME:-x}` has none.
    fn at_call(mut self) -> bool {
        self.function()
            .split_once(':')
            .is_some_and(|(group, _)| matches!(group, "record" | "file") || self.eat("("))
    }

    fn function(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_alphanumeric() || c == ':')
    }

    /// A call or a quoted string, inside `${…}`.
    pub fn expression(&mut self, depth: usize) -> Result<Node> {
        check_depth(depth)?;
        if let Some(text) = self.quoted()? {
            return Ok(Node::Text(text.into()));
        }
        let name = self.function();
        let path = |cursor: &mut Self| cursor.expression(depth + 1);
        self.expect("(")?;
        let node = match name {
            "record:value" => self.record_field(name)?,
            "record:valueOrDefault" => {
                let field = self.record_field(name)?;
                self.expect(",")?;
                Node::Or(field.into(), self.quoted()?.ok_or_else(|| unquoted(name))?.into())
            }
            "file:fileName" => path(self)?.path(PathPart::FileName),
            "file:parentPath" => path(self)?.path(PathPart::Parent),
            "file:removeExtension" => path(self)?.path(PathPart::WithoutExtension),
            "file:fileExtension" => path(self)?.path(PathPart::Extension),
            "file:pathElement" => path(self)?.path(PathPart::Element(self.index()?)),
            _ => return Err(unknown("function", name, FUNCTIONS)),
        };
        self.expect(")")?;
        Ok(node)
    }

    fn record_field(&mut self, function: &str) -> Result<Node> {
        let path = self.argument(function)?;
        field_path(path.strip_prefix('/').unwrap_or(path), '/').map(Node::Field)
    }

    fn index(&mut self) -> Result<isize> {
        self.expect(",")?;
        let number = self.take_while(|c| c.is_ascii_digit() || c == '-');
        number.parse().map_err(|_| Error::config("file:pathElement needs a whole number"))
    }

    fn argument(&mut self, function: &str) -> Result<&'a str> {
        self.quoted()?.filter(|text| !text.is_empty()).ok_or_else(|| unquoted(function))
    }

    fn quoted(&mut self) -> Result<Option<&'a str>> {
        let Some(quote) = ["\"", "'", "`"].into_iter().find(|quote| self.eat(quote)) else {
            return Ok(None);
        };
        let unclosed = || Error::config(format!("a closing {quote} is missing"));
        let (text, rest) = self.0.split_once(quote).ok_or_else(unclosed)?;
        self.0 = rest;
        Ok(Some(text))
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let text = self.0.trim_start();
        let (taken, rest) = text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()));
        self.0 = rest;
        taken
    }

    /// Steps over `token`, and spaces before it, if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        match (self.eat(token), self.0.trim_start()) {
            (true, _) => Ok(()),
            (false, "") => Err(Error::config(format!("expected `{token}` at the end"))),
            (false, rest) => Err(Error::config(format!("expected `{token}` before `{rest}`"))),
        }
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_NESTING {
        return Err(Error::config(format!("expressions nest more than {MAX_NESTING} deep")));
    }
    Ok(())
}

fn unknown(what: &str, name: &str, choices: &str) -> Error {
    Error::config(format!("unknown {what} `{name}`: choose from {choices}"))
}

fn unquoted(function: &str) -> Error {
    Error::config(format!("{function} needs an argument in quotes"))
}
