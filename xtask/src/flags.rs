//! Writes the reference of flags.

use std::fs;

use anyhow::Result;

use crate::{
    tools::{cargo, output},
    workspace::Workspace,
};

pub fn write() -> Result<()> {
    let page = output(&mut cargo("run --package bucketline-cli -- flag-reference"))?;
    Ok(fs::write(Workspace::read()?.workspace_root.join("docs/flags.md"), page)?)
}
