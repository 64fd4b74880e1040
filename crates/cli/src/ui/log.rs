//! Log lines on standard error.

use std::{
    fmt::{self, Write as _},
    io::{self, Write as _},
};

use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    layer::{Context, SubscriberExt},
    util::SubscriberInitExt,
};

use super::progress;

pub fn install(quiet: bool) {
    // Only our own crates log: a dependency's lines could hold a token or a session URL.
    let ours =
        Targets::new().with_target("bucketline", if quiet { Level::WARN } else { Level::INFO });
    tracing_subscriber::registry().with(Lines.with_filter(ours)).init();
}

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::from(match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        });
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            _ = match field.name() {
                "message" => write!(line, "{value:?}"),
                name => write!(line, " {name}={value:?}"),
            };
        });
        let line = format!("{}\n", printable(&line));
        progress::above(|| drop(io::stderr().write_all(line.as_bytes())));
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
