//! The YAML of a job file, as text with line numbers. No scalar is given a type here.

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};

/// Its text is for a shell, which fills in variables itself and keeps their values apart from code.
pub const SHELL_KEY: &str = "exec";

/// What is wrong, and on which line.
#[derive(Debug)]
pub struct Fault(pub usize, pub String);

#[derive(Debug)]
pub struct Text {
    pub text: String,
    pub line: usize,
}

impl Text {
    /// A key as an error may show it. What cannot be a flag or a column may be a stray part of the
    /// text of `exec`, with a password in it.
    pub fn shown(&self) -> &str {
        let is_name = self.text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if is_name { &self.text } else { "the key on this line" }
    }
}

#[derive(Debug)]
pub enum Value {
    One(Text),
    List(Vec<Text>),
    Pairs(Vec<(Text, Text)>),
}

/// The keys of the one mapping in `source`, with their values.
pub fn parse(source: &str) -> Result<Vec<(Text, Value)>, Fault> {
    let mut events = Events(Parser::new_from_str(source.trim_start_matches('\u{feff}')));
    let entries = match events.next()? {
        (Event::StreamEnd, _) => return Ok(Vec::new()),
        (Event::MappingStart(..), _) => events.mapping(Events::value)?,
        (_, line) => return Err(Fault(line, "a job file is lines of `flag: value`".into())),
    };
    match events.next()? {
        (Event::StreamEnd, _) => Ok(entries),
        (_, line) => Err(Fault(line, "a job file holds one document".into())),
    }
}

struct Events<'a>(Parser<'a, StrInput<'a>>);

impl<'a> Events<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Fault> {
        for event in &mut self.0 {
            let (event, span) = event.map_err(malformed)?;
            if !matches!(event, Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd) {
                return Ok((event, span.start.line()));
            }
        }
        Ok((Event::StreamEnd, 0))
    }

    fn mapping<T>(
        &mut self,
        value: impl Fn(&mut Self, &Text) -> Result<T, Fault>,
    ) -> Result<Vec<(Text, T)>, Fault> {
        let mut entries: Vec<(Text, T)> = Vec::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => return Ok(entries),
                other => scalar(other, None)?,
            };
            if let Some((first, _)) = entries.iter().find(|(other, _)| other.text == key.text) {
                let message = format!("{} is already set on line {}", key.shown(), first.line);
                return Err(Fault(key.line, message));
            }
            let value = value(self, &key)?;
            entries.push((key, value));
        }
    }

    fn value(&mut self, key: &Text) -> Result<Value, Fault> {
        match self.next()? {
            (Event::SequenceStart(..), _) => self.list(key).map(Value::List),
            (Event::MappingStart(..), line) if key.text == SHELL_KEY => {
                Err(Fault(line, format!("{SHELL_KEY} takes one value: put quotes around it")))
            }
            (Event::MappingStart(..), _) => {
                self.mapping(|events, key| scalar(events.next()?, Some(key))).map(Value::Pairs)
            }
            other => scalar(other, Some(key)).map(Value::One),
        }
    }

    fn list(&mut self, key: &Text) -> Result<Vec<Text>, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                other => items.push(scalar(other, Some(key))?),
            }
        }
    }
}

fn malformed(error: ScanError) -> Fault {
    let advice = "check the indentation, and quote text that starts with a mark or holds ': '";
    Fault(error.marker().line(), format!("not YAML ({}): {advice}", error.info()))
}

fn scalar((event, line): (Event<'_>, usize), key: Option<&Text>) -> Result<Text, Fault> {
    match (event, key) {
        (Event::Scalar(.., Some(tag)), _) if !tag.is_yaml_core_schema() => {
            Err(Fault(line, "text that starts with ! needs quotes".into()))
        }
        (Event::Scalar(text, ScalarStyle::Plain, ..), Some(key)) if text.is_empty() => {
            Err(Fault(key.line, format!("{} has no value: write '' for empty text", key.shown())))
        }
        (Event::Scalar(text, ..), _) => Ok(Text { text: text.into_owned(), line }),
        _ => Err(Fault(
            line,
            "expected text: put quotes around any that starts with {, [ or *".into(),
        )),
    }
}
