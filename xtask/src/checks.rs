//! The tests and the lints.

use anyhow::Result;

use crate::{
    python::Python,
    test_servers::TestServers,
    tools::{binary, build_for_tests, cargo, run},
};

pub fn test(python_only: bool) -> Result<()> {
    build_for_tests()?;
    if !python_only {
        run(&mut cargo("test --workspace --no-fail-fast"))?;
    }
    let python = Python::with("requirements.txt")?;
    let servers = TestServers::start();
    run(python
        .command("-m pytest -q -p no:cacheprovider tests/python")
        .env("BUCKETLINE_BIN", binary("debug")?)
        .envs(servers.environment()))
}

pub fn lint() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    let python = Python::with("requirements.txt")?;
    run(&mut python.command("-m ruff check ."))?;
    // Each folder is a program of its own, and several have a main.py.
    ["tests/python", "xtask/bench", "xtask/bucket", "xtask/corpus"].iter().try_for_each(|folder| {
        run(python.command("-m mypy --config-file xtask/mypy.ini").arg(folder))
    })
}
