//! The keys of a job file, read off the definition of a command.

use clap::{Arg, ArgAction, Command};

/// A flag, a positional argument, or one part of `SRC... DST`.
pub struct Key<'a> {
    pub name: String,
    pub arg: &'a Arg,
    pub is_list: bool,
}

/// The arguments of a built `command` that shape what it does.
pub fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| {
        !matches!(arg.get_action(), ArgAction::Help | ArgAction::Version) && !arg.is_hide_set()
    })
}

/// The commands at and below `command` that do something, each with the words that name it.
pub fn leaves(command: &Command) -> Vec<(String, &Command)> {
    let shown = command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
    let with_names = shown.flat_map(|command| match command.has_subcommands() {
        false => vec![(command.get_name().to_owned(), command)],
        true => {
            let named = |(name, leaf)| (format!("{} {name}", command.get_name()), leaf);
            leaves(command).into_iter().map(named).collect()
        }
    });
    with_names.collect()
}

/// The keys of a built `command`. Those of positional arguments are in their order.
pub fn keys(command: &Command) -> Vec<Key<'_>> {
    arguments(command).filter(|arg| arg.get_id() != "config").flat_map(keys_of).collect()
}

fn keys_of(arg: &Arg) -> Vec<Key<'_>> {
    let is_list = matches!(arg.get_action(), ArgAction::Append);
    if let Some(long) = arg.get_long() {
        return vec![Key { name: long.into(), arg, is_list }];
    }
    let shown = value_name(arg);
    let words: Vec<_> = shown.split(' ').collect();
    let key = |word: &&str| {
        let name = match word.trim_matches(['[', ']', '.']) {
            "SRC" => "sources".into(),
            "DST" => "destination".into(),
            name if name.chars().all(char::is_alphabetic) => name.to_lowercase(),
            _ => arg.get_id().to_string(),
        };
        Key { name, arg, is_list: is_list && (words.len() == 1 || word.contains("...")) }
    };
    words.iter().map(key).collect()
}

/// To clap, the sources and the destination of `run` are one list.
pub fn value_name(arg: &Arg) -> String {
    arg.get_value_names().unwrap_or_default().join(" ").replace("SRC|DST", "SRC... DST")
}

/// The words that `arg` knows, which its parser or its value name lists.
pub fn choices(arg: &Arg) -> Vec<String> {
    let declared = arg.get_possible_values();
    if !declared.is_empty() {
        return declared.iter().map(|value| value.get_name().into()).collect();
    }
    let name = value_name(arg);
    let words = name.split('|').filter(|word| name.contains('|') && *word == word.to_lowercase());
    words.map(Into::into).collect()
}

impl Key<'_> {
    pub fn is_switch(&self) -> bool {
        !self.arg.get_action().takes_values()
    }

    /// Whether it is repeated as `NAME=VALUE`, and so can be written as a mapping.
    pub fn takes_pairs(&self) -> bool {
        self.is_list && value_name(self.arg).contains('=')
    }
}
