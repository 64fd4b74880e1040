//! The commands that print the definition of the others, each in another form.

use bucketline::Error;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use crate::{
    args::Cli,
    exit::Done,
    job::{self, keys::leaves},
    ui::{out, reference},
};

#[derive(Subcommand)]
pub enum Describe {
    /// Print the JSON Schema of job files, for editors
    JobSchema {
        /// The command that the files are for
        #[arg(default_value = "run")]
        command: Vec<String>,
    },
    /// Print a script that completes commands and flags
    Completions {
        /// The shell that is to load it
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Print all commands and flags as Markdown
    #[command(hide = true)]
    FlagReference,
}

impl Describe {
    pub fn execute(self) -> anyhow::Result<Done> {
        let root = job::definition();
        let text = match self {
            Self::JobSchema { command } => {
                let name = command.join(" ");
                let found = leaves(&root).into_iter().find(|(other, _)| *other == name);
                let (_, command) =
                    found.ok_or_else(|| Error::config(format!("there is no command {name:?}")))?;
                serde_json::to_string_pretty(&job::schema::of(&name, command))?
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), root.get_name(), &mut script);
                String::from_utf8(script)?
            }
            Self::FlagReference => reference::markdown(&root),
        };
        out::line(text.trim_end())?;
        Ok(Done::Clean)
    }
}
