//! Joins a job file and the command line into one command line.

use std::{env, ffi::OsString};

use clap::{
    Arg, ArgMatches, Command, CommandFactory, Parser, error::ContextKind, parser::ValueSource,
};

use super::{
    file::{self, Setting},
    keys::{Key, arguments, keys},
    variables::Variables,
    yaml::{self, Fault},
};
use crate::{args::Cli, ui::secrets};

/// The command that was asked for, and what the command line gave it.
pub struct Merge<'a> {
    root: &'a Command,
    command: &'a Command,
    matches: &'a ArgMatches,
    path: Vec<&'a str>,
    keys: Vec<Key<'a>>,
}

impl<'a> Merge<'a> {
    /// Finds the innermost command of `root` that `given` names.
    pub fn new(root: &'a Command, given: &'a ArgMatches) -> Self {
        let (mut command, mut matches, mut path) = (root, given, vec![root.get_name()]);
        while let Some((name, inner)) = matches.subcommand() {
            (command, matches) = (command.find_subcommand(name).expect("it was matched"), inner);
            path.push(name);
        }
        Self { root, command, matches, path, keys: keys(command) }
    }

    pub fn parse(&self, source: &str) -> Result<Cli, Fault> {
        let mut variables = Variables::new(|name: &str| env::var(name).ok());
        let mut settings = Vec::new();
        for (name, value) in yaml::parse(source)? {
            let unknown = || Fault(name.line, file::unknown(&name, &self.keys, self.root));
            let key = self.keys.iter().find(|key| key.name == name.text).ok_or_else(unknown)?;
            if !self.overrides(key.arg) {
                settings.push(Setting::new(key, name.line, value, &mut variables)?);
            }
        }
        secrets::conceal(variables.used);
        self.check_positions(&settings)?;
        Cli::try_parse_from(self.words(settings.iter()))
            .map_err(|error| self.blame(&error, &settings))
    }

    fn is_given(&self, arg: &Arg) -> bool {
        self.matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    }

    /// Whether the command line gives `arg`, or a flag that excludes it.
    fn overrides(&self, arg: &Arg) -> bool {
        let excludes = |one, other| self.command.get_arg_conflicts_with(one).contains(&other);
        let mut given = arguments(self.command).filter(|other| self.is_given(other));
        given.any(|other| other == arg || excludes(other, arg) || excludes(arg, other))
    }

    /// Refuses a gap that would shift a value to another place, as a source to the destination's.
    fn check_positions(&self, settings: &[Setting<'_>]) -> Result<(), Fault> {
        let positions: Vec<_> = self.keys.iter().filter(|key| key.arg.is_positional()).collect();
        let setting = |key: &Key<'_>| {
            settings.iter().find(|it| it.key.name == key.name && !it.values.is_empty())
        };
        for (index, key) in positions.iter().enumerate() {
            let Some(Setting { line, .. }) = setting(key) else { continue };
            let needed = positions.iter().enumerate().filter(|(other, it)| {
                if it.arg == key.arg { *other > index } else { *other < index }
            });
            for (_, other) in needed {
                if setting(other).is_none() && !self.is_given(other.arg) {
                    return Err(Fault(*line, format!("{} needs {} too", key.name, other.name)));
                }
            }
        }
        Ok(())
    }

    /// The command line that says it all.
    fn words<'s>(&self, settings: impl Iterator<Item = &'s Setting<'s>> + Clone) -> Vec<OsString> {
        let mut flags: Vec<OsString> = self.path.iter().map(Into::into).collect();
        let mut positions = vec!["--".into()];
        for arg in self.command.get_arguments() {
            let raw = self.is_given(arg).then(|| self.matches.get_raw(arg.get_id().as_str()));
            let keys = self.keys.iter().filter(|key| key.arg == arg);
            let set = keys.filter_map(|key| settings.clone().find(|it| it.key.name == key.name));
            let values = set.flat_map(|setting| &setting.values).map(OsString::from);
            for value in raw.flatten().into_iter().flatten().map(OsString::from).chain(values) {
                match arg.get_long() {
                    None => positions.push(value),
                    Some(long) if arg.get_action().takes_values() => {
                        flags.push([format!("--{long}=").into(), value].into_iter().collect());
                    }
                    Some(long) => flags.push(format!("--{long}").into()),
                }
            }
        }
        [flags, positions].concat()
    }

    /// Finds the flag of the file without which a rule between arguments would not be broken.
    fn blame(&self, error: &clap::Error, settings: &[Setting<'_>]) -> Fault {
        let gist =
            |error: &clap::Error| (error.kind(), error.get(ContextKind::InvalidArg).cloned());
        let is_to_blame = |suspect: &&Setting<'_>| {
            let others = settings.iter().filter(|it| it.key.name != suspect.key.name);
            let without = Cli::command().try_get_matches_from(self.words(others));
            without.err().is_none_or(|other| gist(&other) != gist(error))
        };
        let mut flags = settings.iter().rev().filter(|setting| !setting.key.arg.is_positional());
        let line = flags.find(is_to_blame).map_or(0, |setting| setting.line);
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Fault(line, cause.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
