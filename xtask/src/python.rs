use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::tools::{XTASK, command, run, target_dir};

/// A virtual environment in the target directory.
pub struct Python {
    folder: PathBuf,
}

impl Python {
    /// Installs a requirements file of this crate, unless it is installed already.
    pub fn with(requirements: &str) -> Result<Self> {
        let python = Self { folder: target_dir()?.join("venv") };
        let source = Path::new(XTASK).join(requirements);
        let (wanted, installed) = (fs::read(&source)?, python.folder.join(requirements));
        if fs::read(&installed).ok().as_ref() != Some(&wanted) {
            run(command("python3", "-m venv").arg(&python.folder))
                .context("this task needs Python 3.11 or later, with its venv module")?;
            run(python.command("-m pip install -q --disable-pip-version-check -r").arg(source))?;
            fs::write(installed, wanted)?;
        }
        Ok(python)
    }

    /// The interpreter, with arguments that are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        command(self.folder.join("bin/python"), words)
    }
}
