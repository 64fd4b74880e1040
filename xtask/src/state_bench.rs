//! The benchmark's rows for jobs with state, against the test server.

use std::{fs, time::Duration};

use anyhow::{Result, ensure};
use bucketline_testkit::Server;

use crate::{
    events::write_events,
    rig::{Cost, LATENCY, Rig},
};

const SMALL_OBJECTS: u32 = 20_000;

/// The ledger has half as many objects as `rows`, and the large run ten times as many records.
pub fn report(rig: &Rig, rows: u32) -> Result<()> {
    let bench = StateBench { rig };
    bench.ledger(rows / 2, Some(bench.ledger(rows / 20, None)?))?;
    bench.small_objects()?;
    bench.large_run(rows)
}

struct StateBench<'a> {
    rig: &'a Rig<'a>,
}

impl StateBench<'_> {
    /// Reads `known` objects, then one new object at a time. Gives the cost of such a poll.
    fn ledger(&self, known: u32, tenth: Option<Cost>) -> Result<Cost> {
        let server = self.rig.afresh(Duration::ZERO)?;
        let add = |number: u32| {
            let scattered = number.wrapping_mul(0x9e37_79b1);
            let name = format!("in/{:02x}/events-{scattered:08x}.json", scattered >> 24);
            server.put("raw", &name, format!("{{\"id\":{number}}}\n"));
        };
        let job = |state| {
            self.rig.time(
                &server,
                &self.rig.ours,
                &format!("run gs://raw/in gs://lake --state {state}"),
            )
        };
        (0..known).for_each(add);
        job("state")?.print(&format!("First run over {known} objects"), "", "");
        let poll = self.rig.best(|attempt| {
            add(known + attempt);
            job("state")
        })?;

        // Only in a bucket can the bytes that a commit writes be counted.
        let state = self.rig.folder.join("state");
        server.put("state", "_head.json", fs::read(state.join("_head.json"))?);
        for part in fs::read_dir(state.join("_parts"))? {
            let part = part?;
            let name = format!("_parts/{}", part.file_name().display());
            server.put("state", &name, fs::read(part.path())?);
        }
        add(known + self.rig.runs);
        server.log_requests(true);
        job("gs://state")?;
        let saves = server.mutations().into_iter().filter(|request| request.bucket == "state");
        let saved: u64 = saves.map(|request| request.body_size).sum();
        expect_lines(&server, known + self.rig.runs + 1)?;

        let mut result = format!("{:.1} KB of state written", saved as f64 / 1e3);
        let target = tenth.map_or("", |tenth| {
            result += &format!(", {:.1} times the time of a tenth", poll.seconds / tenth.seconds);
            "under 256 MiB and 1 MB, about 10 times"
        });
        poll.print(&format!("{known} objects known, one new"), &result, target);
        Ok(poll)
    }

    fn small_objects(&self) -> Result<()> {
        let line = |id: u32| format!("{{\"id\":{id:9},\"text\":\"{}\"}}\n", "x".repeat(373));
        let cost = self.rig.best(|_| {
            let server = self.rig.afresh(LATENCY)?;
            for number in 0..SMALL_OBJECTS {
                let text: String = (number * 10..number * 10 + 10).map(line).collect();
                server.put("raw", &format!("in/{number:05}.json"), text);
            }
            let cost = self.rig.time(
                &server,
                &self.rig.ours,
                "run gs://raw/in gs://lake --state state",
            )?;
            expect_lines(&server, SMALL_OBJECTS * 10).map(|()| cost)
        })?;
        let case = format!("{SMALL_OBJECTS} objects of 4 KB, {LATENCY:?} away");
        let rate = format!("{:.0} a second", f64::from(SMALL_OBJECTS) / cost.seconds);
        cost.print(&case, &rate, "2000 a second");
        Ok(())
    }

    /// The three kinds of run take turns, so that a busy moment does not fall on one alone.
    fn large_run(&self, rows: u32) -> Result<()> {
        let server = self.rig.afresh(LATENCY)?;
        write_events(&self.rig.folder.join("in"), rows)?;
        let states = [
            ("no state", ""),
            ("state in a folder", "state"),
            ("state in a bucket", "gs://state/job"),
        ];
        let mut costs: [Option<Cost>; 3] = [None; 3];
        for attempt in 0..self.rig.runs {
            for ((_, place), best) in states.iter().zip(&mut costs) {
                let flag =
                    if place.is_empty() { "".into() } else { format!("--state {place}{attempt}") };
                let cost = self.rig.time(
                    &server,
                    &self.rig.ours,
                    &format!("run in out --to parquet {flag}"),
                )?;
                *best = Some(best.map_or(cost, |best| best.merge(cost)));
                fs::remove_dir_all(self.rig.folder.join("out"))?;
            }
        }
        let [plain, kept @ ..] = costs.map(|cost| cost.expect("--runs is at least 1"));
        let case = |state| format!("{} records to Parquet, {state}", u64::from(rows) * 10);
        plain.print(&case(states[0].0), "", "");
        for ((state, _), cost) in states[1..].iter().zip(kept) {
            let added = format!("{:+.1}%", (cost.seconds / plain.seconds - 1.0) * 100.0);
            cost.print(&case(state), &added, "under 10%");
        }
        Ok(())
    }
}

fn expect_lines(server: &Server, expected: u32) -> Result<()> {
    let objects = server.list("lake", "in/");
    let lines: usize = objects.iter().map(|object| object.text().lines().count()).sum();
    ensure!(lines == expected as usize, "{lines} records landed, not {expected}");
    Ok(())
}
