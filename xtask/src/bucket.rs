//! Tests against a bucket of one's own.

use std::{env, process::Command};

use anyhow::{Result, ensure};

use crate::{
    python::Python,
    tools::{cargo, run},
};

/// Runs the store's conformance checks below `url`, and then the experiments.
pub fn test(url: &str) -> Result<()> {
    ensure!(url.starts_with("gs://"), "--bucket is written gs://bucket/prefix");
    let conformance = cargo("run --package bucketline-store --example conformance --");
    let conforms = run(with_credentials(conformance).arg(url));
    let experiments = Python::with("requirements.txt")?.command("xtask/bucket/main.py");
    run(with_credentials(experiments).arg(url))?;
    conforms
}

/// Lets default credentials reach the metadata server, unless the bucket is an emulator's.
fn with_credentials(mut command: Command) -> Command {
    if env::var_os("STORAGE_EMULATOR_HOST").is_none_or(|host| host.is_empty()) {
        for name in ["GCE_METADATA_HOST", "GCE_METADATA_IP"] {
            match env::var_os(name) {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
    command
}
