//! The reference of commands and flags, as Markdown.

use clap::{Arg, Command};
use indexmap::{IndexMap, IndexSet};

use crate::job::keys::{arguments, keys, leaves, value_name};

const HEAD: &str = "# Commands and flags

`cargo xtask flags` writes this page from the program's own definition. In a
[job file](job-files.md), a flag's key is its name without the dashes.

## Commands

| Command | Keys of its arguments | What it does |
|---|---|---|
";

/// A table of the commands of the built `root`, and one for each group of flags.
pub fn markdown(root: &Command) -> String {
    let mut page = String::from(HEAD);
    let mut groups: IndexMap<&str, IndexMap<_, IndexSet<String>>> = IndexMap::new();
    for (name, command) in leaves(root) {
        page += &command_row(&name, command);
        for arg in arguments(command).filter(|arg| !arg.is_positional()) {
            let group = groups.entry(arg.get_help_heading().unwrap_or("Of single commands"));
            let users = group.or_default().entry((spelling(arg), meaning(arg))).or_default();
            users.insert(if arg.is_global_set() { "all".into() } else { name.clone() });
        }
    }
    for (heading, flags) in groups {
        page += &format!("\n## {heading}\n\n| Flag | Meaning | Commands |\n|---|---|---|\n");
        for ((spelling, meaning), users) in flags {
            page += &row([&spelling, &meaning, &Vec::from_iter(users).join(", ")]);
        }
    }
    page
}

fn command_row(name: &str, command: &Command) -> String {
    let usage: String =
        command.get_positionals().map(|it| format!(" {}", value_name(it))).collect();
    let keys = keys(command).into_iter().filter(|key| key.arg.is_positional());
    let keys: Vec<_> = keys.map(|key| format!("`{}`", key.name)).collect();
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    row([&format!("`{name}{usage}`"), &keys.join(", "), &plain(&about)])
}

fn spelling(arg: &Arg) -> String {
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let words: Vec<_> =
        arg.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
    let value = match arg.get_action().takes_values() {
        false => String::new(),
        true if words.is_empty() => format!(" {}", value_name(arg)),
        true => format!(" {}", words.join("|")),
    };
    format!("`{short}--{}{value}`", arg.get_long().unwrap_or_default())
}

fn meaning(arg: &Arg) -> String {
    let mut text = arg.get_help().map(ToString::to_string).unwrap_or_default();
    if let ([default], true) = (arg.get_default_values(), arg.get_action().takes_values()) {
        text += &format!(" [default: {}]", default.to_string_lossy());
    }
    if matches!(arg.get_action(), clap::ArgAction::Append) {
        text += " [repeatable]";
    }
    plain(&text)
}

/// Keeps Markdown from reading a meaning into help text, outside its code spans.
fn plain(text: &str) -> String {
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => ["\\", "*", "<", "$"]
            .iter()
            .fold(part.to_owned(), |part, mark| part.replace(mark, &format!("\\{mark}"))),
        _ => part.to_owned(),
    };
    text.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}

fn row(cells: [&str; 3]) -> String {
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}
