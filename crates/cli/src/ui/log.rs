//! Log lines on standard error.

use std::{
    fmt,
    io::{self, Write as _},
};

use clap::ValueEnum;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::{Value, json};
use tracing::{
    Event, Level, Subscriber,
    field::{Field, Visit},
};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    layer::{Context, SubscriberExt},
    util::SubscriberInitExt,
};

use super::{progress, secrets::concealed};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// An object a line, as Cloud Logging reads it
    Json,
}

pub fn install(format: Format, quiet: bool) {
    // Only our own crates log: a dependency's lines could hold a token or a session URL.
    let ours =
        Targets::new().with_target("bucketline", if quiet { Level::WARN } else { Level::INFO });
    tracing_subscriber::registry().with(Lines(format).with_filter(ours)).init();
}

struct Lines(Format);

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let level = *event.metadata().level();
        let mut entry = Entry { level, message: String::new(), fields: IndexMap::new() };
        event.record(&mut entry);
        let line = if self.0 == Format::Json { entry.json(Timestamp::now()) } else { entry.text() };
        progress::above(|| drop(io::stderr().write_all((line + "\n").as_bytes())));
    }
}

struct Entry {
    level: Level,
    message: String,
    fields: IndexMap<&'static str, Value>,
}

impl Entry {
    fn text(&self) -> String {
        let label = match self.level {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        };
        let fields: String = self.fields.iter().map(|(name, it)| format!(" {name}={it}")).collect();
        printable(&format!("{label}{}{fields}", self.message))
    }

    fn json(mut self, time: Timestamp) -> String {
        let severity = if self.level == Level::WARN { "WARNING" } else { self.level.as_str() };
        let head = [
            ("severity", json!(severity)),
            ("message", json!(self.message)),
            ("time", json!(time)),
        ];
        self.fields.extend(head);
        json!(self.fields).to_string()
    }
}

impl Visit for Entry {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        let text = if self.level <= Level::WARN { concealed(text) } else { text.into() };
        match field.name() {
            "message" => self.message = text,
            name => drop(self.fields.insert(name, text.into())),
        }
    }

    fn record_u64(&mut self, field: &Field, number: u64) {
        self.fields.insert(field.name(), number.into());
    }
}

/// Names and values are users' text, and must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut safe, c| {
        if c.is_control() {
            safe.extend(c.escape_debug())
        } else {
            safe.push(c)
        }
        safe
    })
}
