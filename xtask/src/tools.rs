//! Starts cargo and other programs.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub const XTASK: &str = env!("CARGO_MANIFEST_DIR");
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

/// Cargo as a user of one crate has it: no other member's features are added to the chosen ones.
pub fn cargo_alone(words: &str) -> Command {
    let mut cargo = cargo(words);
    cargo.env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION");
    cargo
}

/// With `--tests`, the binary gets the features that `cargo test` resolves, so both share a build.
pub fn build_for_tests() -> Result<()> {
    run(&mut cargo("build --workspace --bins --tests"))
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

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{name} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
