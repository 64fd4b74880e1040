//! `KEY=VALUE`, where both are templates.

use bucketline_core::{Error, Result};
use bucketline_layout::{Context, Template, Values};
use bucketline_store::Metadata;

use super::template;

/// The value of a tag that was given none.
pub(super) const THE_TIME: &str = "{{.Date}}T#{datetime:HH:mm:ss}Z";

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: Template,
    pub value: Template,
}

impl Entry {
    pub fn parse_all(texts: &[String], default: &str) -> Result<Vec<Self>> {
        texts.iter().map(|text| Self::parse(text, default)).collect()
    }

    fn parse(text: &str, default: &str) -> Result<Self> {
        // An `=` inside a placeholder leaves that placeholder unfinished.
        let mut splits = text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
        match splits.find(|(key, _)| Template::parse(key).is_ok()).unwrap_or((text, default)) {
            ("", _) => Err(Error::config(format!("the metadata {text:?} has no name"))),
            (key, value) => Ok(Self { key: template(key)?, value: template(value)? }),
        }
    }

    pub fn render_all(entries: &[Self], context: &Context<'_>) -> Result<Metadata> {
        let render = |Self { key, value }: &Self| match key.render(context, Values::Literal)? {
            name if name.is_empty() => Err(Error::data(format!("the name `{key}` is empty"))),
            name => Ok((name, value.render(context, Values::Literal)?)),
        };
        entries.iter().map(render).collect()
    }
}
