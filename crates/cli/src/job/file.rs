//! Turns the entries of a job file into checked values of a command's arguments.

use std::error::Error as _;

use clap::{Arg, Command};

use super::{
    keys::{Key, choices, keys, leaves, value_name},
    variables::Variables,
    yaml::{Fault, SHELL_KEY, Text, Value},
};

/// What a job file says about one key.
pub struct Setting<'a> {
    pub key: &'a Key<'a>,
    pub line: usize,
    /// A switch that is on has one, which is empty.
    pub values: Vec<String>,
}

impl<'a> Setting<'a> {
    pub fn new(
        key: &'a Key<'a>,
        line: usize,
        value: Value,
        variables: &mut Variables<impl Fn(&str) -> Option<String>>,
    ) -> Result<Self, Fault> {
        let mut values = Vec::new();
        for Text { text, line } in texts(key, value).map_err(|message| Fault(line, message))? {
            let fault = |message| Fault(line, format!("{}: {message}", key.name));
            let uses = variables.used.len();
            let text =
                if key.name == SHELL_KEY { text } else { variables.fill(&text).map_err(fault)? };
            let is_secret = variables.used.len() > uses;
            match key.is_switch() {
                true if text.eq_ignore_ascii_case("true") => values.push(String::new()),
                true if text.eq_ignore_ascii_case("false") => {}
                true => return Err(fault("it is true or false".into())),
                false => {
                    check(key.arg, &text, is_secret).map_err(fault)?;
                    values.push(text);
                }
            }
        }
        Ok(Self { key, line, values })
    }
}

fn texts(key: &Key<'_>, value: Value) -> Result<Vec<Text>, String> {
    let join = |(name, value): (Text, Text)| Text {
        text: format!("{}={}", name.text, value.text),
        line: name.line,
    };
    match value {
        Value::One(text) => Ok(vec![text]),
        Value::List(texts) if key.is_list => Ok(texts),
        Value::Pairs(pairs) if key.takes_pairs() => Ok(pairs.into_iter().map(join).collect()),
        _ => Err(format!(
            "{} takes {}: put quotes around text that starts with {{ or [",
            key.name,
            if key.is_list { "a value or a list" } else { "one value" }
        )),
    }
}

/// Runs the parser of `arg` alone. What it says of a secret could quote that, and is left out.
fn check(arg: &Arg, text: &str, is_secret: bool) -> Result<(), String> {
    let alone = Arg::new("value")
        .value_parser(arg.get_value_parser().clone())
        .value_delimiter(arg.get_value_delimiter())
        .ignore_case(arg.is_ignore_case_set());
    let parsed = Command::new("check").arg(alone).try_get_matches_from(["check", "--", text]);
    let Err(error) = parsed else { return Ok(()) };
    let choices = choices(arg);
    let wanted = if choices.is_empty() { value_name(arg) } else { choices.join("|") };
    Err(match error.source() {
        _ if is_secret => format!("with its variables filled in, it is no valid {wanted}"),
        Some(cause) => cause.to_string(),
        None => format!("{text:?} is no valid {wanted}"),
    })
}

/// Why `key` is none of the `known` ones, and what may have been meant.
pub fn unknown(key: &Text, known: &[Key<'_>], root: &Command) -> String {
    let name = key.text.as_str();
    let has_it = |(_, command): &(String, &Command)| keys(command).iter().any(|it| it.name == name);
    let owners: Vec<_> = leaves(root).into_iter().filter(has_it).map(|(name, _)| name).collect();
    let spelt = name.trim_start_matches('-').to_lowercase().replace('_', "-");
    let scored = known.iter().map(|key| (strsim::jaro(&spelt, &key.name), &key.name));
    let nearest = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    let mut message = match &owners[..] {
        [] if key.shown() != name => "unknown key: indent a line that continues a value".into(),
        [] => format!("unknown key {name:?}"),
        _ => format!("{name} is not for this command, but for {}", owners.join(", ")),
    };
    message.extend(nearest.map(|(_, nearest)| format!("; did you mean {nearest}?")));
    message
}
