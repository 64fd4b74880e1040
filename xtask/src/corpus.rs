//! Checks the readers against other projects' test files.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{
    python::Python,
    tools::{binary, build_for_tests, run},
};

#[derive(clap::Args)]
pub struct Corpus {
    /// Holds the folders avro, csv, json and parquet, which docs/formats.md describes.
    folder: PathBuf,
}

/// Prints each failure, and last a line that counts the files.
pub fn check(options: &Corpus) -> Result<()> {
    let folder = &options.folder;
    let folder = folder.canonicalize().with_context(|| format!("no {}", folder.display()))?;
    build_for_tests()?;
    let mut python = Python::with("requirements.txt")?.command("xtask/corpus/main.py --binary");
    run(python.arg(binary("debug")?).arg(folder))
}
