//! The workspace's crates, as cargo sees them.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::tools::{cargo, output};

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
