//! Starts cargo and Python.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const XTASK: &str = env!("CARGO_MANIFEST_DIR");
/// A loopback port on which nothing listens.
const NOWHERE: &str = "127.0.0.1:9";

/// Cargo's target directory, however it was chosen. This program runs from a profile's folder in it.
pub fn target_dir() -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.ancestors().nth(2).context("start this with `cargo xtask`")?.into())
}

/// The `bucketline` binary in a profile's folder.
pub fn binary(profile: &str) -> Result<PathBuf> {
    Ok(target_dir()?.join(profile).join("bucketline"))
}

/// A command in the workspace's root, which cannot ask a real metadata server for credentials.
pub fn command(program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(words.split_whitespace())
        .current_dir(Path::new(XTASK).join(".."))
        .env("GCE_METADATA_HOST", NOWHERE)
        .env("GCE_METADATA_IP", NOWHERE)
        .env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

/// The cargo that started this program, with arguments that are split at spaces.
pub fn cargo(words: &str) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()), words);
    // `cargo run` sets these, and build scripts that watch them would run again.
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs a command to its end, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` ended with {status}");
    Ok(())
}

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
