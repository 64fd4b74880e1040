//! The benchmark's rows for bulk moves, beside rclone, against the test server.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::{
    rig::{Cost, LATENCY, Rig},
    tools::{command, run, target_dir},
};

const OBJECTS: usize = 1000;
const EQUAL_CONCURRENCY: usize = 64;

pub fn report(rig: &Rig) -> Result<()> {
    let (rclone, n) = (rclone()?, EQUAL_CONCURRENCY);
    let equal = (format!("--concurrency {n}"), format!("--transfers {n} --checkers {n}"));
    for (setting, (our_flags, their_flags), target) in [
        ("defaults".into(), Default::default(), "10 times as fast"),
        (format!("{n} at once"), equal, "no slower"),
    ] {
        let case = |tool| format!("Move {OBJECTS} objects, {LATENCY:?} away, {setting}: {tool}");
        let words = format!("mv -r gs://raw/in gs://lake/done/ {our_flags}");
        let (ours, in_flight) = time(rig, &rig.ours, &words)?;
        let mut result = "there is no rclone to compare with".into();
        if let Some(rclone) = &rclone {
            let words = format!("move gcs:raw/in gcs:lake/done {their_flags}");
            let (theirs, in_flight) = time(rig, rclone, &words)?;
            theirs.print(&case("rclone"), &format!("{in_flight} requests at once"), "");
            result = format!("{:.1} times as fast", theirs.seconds / ours.seconds);
        }
        ours.print(&case("Bucketline"), &format!("{in_flight} requests at once, {result}"), target);
    }
    Ok(())
}

/// The cost of the move, and the most requests that it had in flight.
fn time(rig: &Rig, program: &Path, words: &str) -> Result<(Cost, usize)> {
    let mut in_flight = 0;
    let cost = rig.best(|_| {
        let server = rig.afresh(LATENCY)?;
        for number in 0..OBJECTS {
            server.put("raw", &format!("in/{number:04}.json"), format!("{number:4000}"));
        }
        let cost = rig.time(&server, program, words)?;
        let counts = [server.names("raw", "").len(), server.names("lake", "done/").len()];
        ensure!(counts == [0, OBJECTS], "`{words}` left and moved {counts:?} objects");
        in_flight = in_flight.max(server.most_in_flight());
        Ok(cost)
    })?;
    Ok((cost, in_flight))
}

/// The rclone on the path, else the one that micromamba installs from conda-forge, else none.
fn rclone() -> Result<Option<PathBuf>> {
    let prefix = target_dir()?.join("rclone");
    let installed = prefix.join("bin/rclone");
    let exists = |program: &OsStr| command(program, "--version").output().is_ok();
    if !exists("rclone".as_ref()) && !installed.exists() && exists("micromamba".as_ref()) {
        run(command("micromamba", "create -q -y -c conda-forge rclone -p").arg(&prefix))?;
    }
    Ok(["rclone".into(), installed].into_iter().find(|program| exists(program.as_os_str())))
}
