//! The workspace's crates, as cargo sees them.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::tools::cargo;

#[derive(Deserialize)]
pub struct Workspace {
    pub workspace_root: PathBuf,
    /// Only those that can be published.
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub manifest_path: PathBuf,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: Vec<Dependency>,
    publish: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    pub kind: Option<String>,
}

impl Workspace {
    pub fn read() -> Result<Self> {
        let text = output(&mut cargo("metadata --no-deps --format-version 1"))?;
        let mut workspace: Self = serde_json::from_str(&text)?;
        workspace.packages.retain(|package| package.publish.is_none());
        Ok(workspace)
    }
}

/// Cargo as a user of one crate has it: no other member's features are added to the chosen ones.
pub fn cargo_alone(words: &str) -> Command {
    let mut cargo = cargo(words);
    cargo.env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION");
    cargo
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{name} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
