//! `LogFormat` strings, as the fields that they write.

use std::str::FromStr;

use bucketline_core::{Error, Result};

use super::time::STANDARD_TIME;

const COMMON: &str = r#"%h %l %u %t "%r" %>s %b"#;
const AGENT: &str = r#" "%{Referer}i" "%{User-Agent}i""#;

/// How an access log's lines are written: `common`, `combined`, `vhost_combined`, or the string of
/// a `LogFormat` directive. The default reads both common and combined lines.
#[derive(Clone, Debug)]
pub struct LogFormat {
    /// The text before the first field.
    pub(super) start: String,
    pub(super) fields: Vec<Field>,
    /// A line may also end after this many fields.
    pub(super) short: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    /// Its column, then those of its parts.
    pub names: Vec<String>,
    pub content: Content,
    /// The text up to the next field.
    pub after: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Content {
    Text,
    Number,
    /// `GET /path HTTP/1.1`, or whatever the client sent instead.
    Request,
    /// Empty, or `?` and more.
    Query,
    /// A time with an offset, in a `strftime` format.
    Time(String),
    /// A time that names no instant, of this many words. It stays text.
    Clock(usize),
}

impl Default for LogFormat {
    fn default() -> Self {
        let combined = "combined".parse().expect("the named formats are valid");
        Self { short: Some(7), ..combined }
    }
}

impl FromStr for LogFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = match &*text.to_ascii_lowercase() {
            "common" => COMMON.into(),
            "combined" => format!("{COMMON}{AGENT}"),
            "vhost_combined" => format!("%v:%p {COMMON}{AGENT}"),
            // As the server's configuration spells it.
            _ => text.replace("\\\"", "\"").replace("\\t", "\t"),
        };
        let mut format = Self { start: String::new(), fields: Vec::new(), short: None };
        let mut rest = &*text;
        while let Some((literal, directive)) = rest.split_once('%') {
            format.literal().push_str(literal);
            rest = format.add(directive)?;
        }
        format.literal().push_str(rest);
        if format.fields.is_empty() {
            return Err(Error::config(
                "expected common, combined, vhost_combined, or a LogFormat string such as '%h %t'",
            ));
        }
        Ok(format)
    }
}

impl LogFormat {
    fn literal(&mut self) -> &mut String {
        self.fields.last_mut().map_or(&mut self.start, |field| &mut field.after)
    }

    /// Reads the directive that `text` starts with, after its `%`. Gives the text that follows.
    fn add<'a>(&mut self, text: &'a str) -> Result<&'a str> {
        if let Some(rest) = text.strip_prefix('%') {
            self.literal().push('%');
            return Ok(rest);
        }
        let is_modifier = |it: char| it.is_ascii_digit() || "<>!,".contains(it);
        let rest = text.trim_start_matches(is_modifier);
        let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (argument, rest) = braced.unwrap_or(("", rest));
        let mut rest = rest.trim_start_matches(is_modifier).chars();
        let letter = rest.next().unwrap_or(' ');
        let unknown = || Error::config(format!("unknown LogFormat directive %{letter}"));
        let (name, content) = directive(letter, argument).ok_or_else(unknown)?;
        let brackets = if letter == 't' && argument.is_empty() { ["[", "]"] } else { ["", ""] };
        self.literal().push_str(brackets[0]);
        if content != Content::Query && self.fields.last().is_some_and(|it| it.after.is_empty()) {
            return Err(Error::config(format!(
                "nothing separates %{letter} from the field before it"
            )));
        }
        let parts: &[_] = match content {
            Content::Request => &["method", "path", "protocol"],
            Content::Time(_) => &["time_offset"],
            _ => &[],
        };
        let names = [&*name].into_iter().chain(parts.iter().copied()).map(String::from).collect();
        self.fields.push(Field { names, content, after: brackets[1].into() });
        Ok(rest.as_str())
    }
}

/// The column and content of a directive.
fn directive(letter: char, argument: &str) -> Option<(String, Content)> {
    use Content::{Number, Query, Request, Text};
    let word = argument.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let named = |prefix: &str, content| Some((format!("{prefix}{word}"), content));
    let (name, content) = match (letter, argument) {
        ('t', _) => return Some(time(argument)),
        ('i', _) if !word.is_empty() => return named("", Text),
        ('o', _) => return named("response_", Text),
        ('C', _) => return named("cookie_", Text),
        ('e' | 'x', _) => return named("env_", Text),
        ('n', _) => return named("note_", Text),
        ('T', "ms" | "us") => return named("duration_", Number),
        ('T', _) => ("duration_s", Number),
        ('D', _) => ("duration_us", Number),
        ('a', "c") => ("peer_ip", Text),
        ('a', _) => ("client_ip", Text),
        ('A', _) => ("local_ip", Text),
        ('b' | 'B', _) => ("bytes", Number),
        ('f', _) => ("filename", Text),
        ('h', _) => ("remote_host", Text),
        ('H', _) => ("protocol", Text),
        ('I', _) => ("bytes_received", Number),
        ('k', _) => ("keepalive_requests", Number),
        ('l', _) => ("ident", Text),
        ('L', _) => ("log_id", Text),
        ('m', _) => ("method", Text),
        ('O', _) => ("bytes_sent", Number),
        ('p', "remote") => ("remote_port", Number),
        ('p', _) => ("port", Number),
        ('P', "tid" | "hextid") => ("thread_id", Text),
        ('P', _) => ("pid", Number),
        ('q', _) => ("query", Query),
        ('r', _) => ("request", Request),
        ('R', _) => ("handler", Text),
        ('s', _) => ("status", Number),
        ('S', _) => ("bytes_transferred", Number),
        ('u', _) => ("user", Text),
        ('U', _) => ("path", Text),
        ('v' | 'V', _) => ("server_name", Text),
        ('X', _) => ("connection_status", Text),
        _ => return None,
    };
    Some((name.into(), content))
}

fn time(argument: &str) -> (String, Content) {
    let format = argument.trim_start_matches("begin:").trim_start_matches("end:");
    let content = match format {
        "sec" | "msec" | "usec" => return (format!("time_{format}"), Content::Number),
        "msec_frac" | "usec_frac" => return (format!("time_{format}"), Content::Text),
        "" => Content::Time(STANDARD_TIME.into()),
        _ if format.contains("%z") => Content::Time(format.into()),
        _ => Content::Clock(format.split_whitespace().count()),
    };
    ("time".into(), content)
}
