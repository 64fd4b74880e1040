//! The Logging query language: comparisons joined by `AND`, `OR`, `NOT` and parentheses. As at
//! Google, `OR` binds tighter than `AND`, and text compares without regard to case.

use std::cmp::Ordering;

use jiff::Timestamp;
use serde_json::Value;

use crate::wire::{Outcome, Refusal};

const MAX_LENGTH: usize = 20_000;
const MAX_DEPTH: usize = 32;
const TIME_FIELDS: [&str; 2] = ["timestamp", "receiveTimestamp"];
const TEXT_FIELDS: [&str; 11] = [
    "logName",
    "insertId",
    "severity",
    "resource.type",
    "resource.labels.bucket_name",
    "resource.labels.project_id",
    "resource.labels.location",
    "protoPayload.serviceName",
    "protoPayload.methodName",
    "protoPayload.resourceName",
    "protoPayload.authenticationInfo.principalEmail",
];

type Comparison = fn(Ordering) -> bool;

/// Longer operators come before their prefixes.
const COMPARISONS: [(&str, Comparison); 6] = [
    (">=", Ordering::is_ge),
    ("<=", Ordering::is_le),
    ("!=", Ordering::is_ne),
    (">", Ordering::is_gt),
    ("<", Ordering::is_lt),
    ("=", Ordering::is_eq),
];

pub(super) enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Has(String, String),
    Text(String, Comparison, String),
    Time(String, Comparison, Timestamp),
}

impl Filter {
    pub fn parse(text: &str) -> Outcome<Self> {
        let mut parser = Parser { rest: text, depth: 0 };
        if text.len() > MAX_LENGTH {
            return Err(parser.expected("20000 characters at most"));
        }
        let filter = parser.conjunction()?;
        if parser.rest.is_empty() { Ok(filter) } else { Err(parser.expected("a comparison")) }
    }

    pub fn matches(&self, entry: &Value) -> bool {
        let text = |field: &str| {
            field.split('.').fold(entry, |value, key| &value[key]).as_str().unwrap_or_default()
        };
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.matches(entry)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(entry)),
            Self::Not(filter) => !filter.matches(entry),
            Self::Has(field, value) => text(field).to_lowercase().contains(value),
            Self::Text(field, holds, value) => holds(text(field).to_lowercase().cmp(value)),
            Self::Time(field, holds, value) => {
                text(field).parse().is_ok_and(|time: Timestamp| holds(time.cmp(value)))
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn conjunction(&mut self) -> Outcome<Filter> {
        let mut filters = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || self.rest.starts_with(')') {
                return Ok(Filter::All(filters));
            }
            if !filters.is_empty() {
                self.keyword("AND");
            }
            filters.push(self.alternatives(Self::term)?);
        }
    }

    fn alternatives(&mut self, item: impl Fn(&mut Self) -> Outcome<Filter>) -> Outcome<Filter> {
        let mut filters = vec![item(self)?];
        while self.keyword("OR") {
            filters.push(item(self)?);
        }
        Ok(Filter::Any(filters))
    }

    fn term(&mut self) -> Outcome<Filter> {
        let negated = self.keyword("NOT") || self.symbol("-");
        let filter =
            if self.symbol("(") { self.enclosed(Self::conjunction)? } else { self.comparison()? };
        Ok(if negated { Filter::Not(Box::new(filter)) } else { filter })
    }

    /// What follows an opening parenthesis, and the closing one.
    fn enclosed(&mut self, inner: impl Fn(&mut Self) -> Outcome<Filter>) -> Outcome<Filter> {
        if self.depth == MAX_DEPTH {
            return Err(self.expected("less nesting"));
        }
        self.depth += 1;
        let filter = inner(self)?;
        self.depth -= 1;
        if self.symbol(")") { Ok(filter) } else { Err(self.expected("')'")) }
    }

    fn comparison(&mut self) -> Outcome<Filter> {
        let field = self.peek_word();
        if !TEXT_FIELDS.contains(&field) && !TIME_FIELDS.contains(&field) {
            return Err(self.expected("a field of an audit log entry"));
        }
        self.symbol(field);
        let holds = COMPARISONS.iter().find(|(symbol, _)| self.symbol(symbol)).map(|(_, f)| *f);
        if holds.is_none() && !self.symbol(":") {
            return Err(self.expected("an operator"));
        }
        let operand = |parser: &mut Self| parser.operand(field, holds);
        if self.symbol("(") { self.enclosed(|p| p.alternatives(operand)) } else { operand(self) }
    }

    fn operand(&mut self, field: &str, holds: Option<Comparison>) -> Outcome<Filter> {
        let value = if self.symbol("\"") { self.quoted()? } else { self.bare()? };
        Ok(match holds {
            None => Filter::Has(field.into(), value.to_lowercase()),
            Some(holds) if TIME_FIELDS.contains(&field) => {
                let time = value.parse().map_err(|_| self.expected("an RFC 3339 time"))?;
                Filter::Time(field.into(), holds, time)
            }
            Some(holds) => Filter::Text(field.into(), holds, value.to_lowercase()),
        })
    }

    fn bare(&mut self) -> Outcome<String> {
        let word = self.peek_word();
        self.symbol(word);
        if word.is_empty() { Err(self.expected("a value")) } else { Ok(word.into()) }
    }

    /// What follows an opening quote.
    fn quoted(&mut self) -> Outcome<String> {
        let (mut text, mut chars) = (String::new(), self.rest.chars());
        loop {
            text.push(match chars.next() {
                Some('"') => break,
                Some('\\') => match chars.next() {
                    Some(c @ ('"' | '\\')) => c,
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('t') => '\t',
                    _ => return Err(self.expected("a known escape")),
                },
                Some(c) => c,
                None => return Err(self.expected("a closing quote")),
            });
        }
        self.rest = chars.as_str();
        Ok(text)
    }

    fn peek_word(&self) -> &'a str {
        let ends_word = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
        self.rest.trim_start().split(ends_word).next().unwrap_or_default()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.peek_word() == keyword && self.symbol(keyword)
    }

    fn symbol(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Refusal {
        let near: String = self.rest.trim_start().chars().take(40).collect();
        Refusal::invalid(format!("Unparseable filter: expected {what} near '{near}'."))
    }
}
