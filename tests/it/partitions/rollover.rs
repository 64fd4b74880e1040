//! Rollover on a paused clock.

use std::{collections::VecDeque, future::pending, time::Duration};

use bucketline::{
    Result,
    pipeline::{Boundaries, Ledger, Source, Step, run},
    sink::{self, Chunk, Clock, JsonLines, Series},
};
use jiff::Timestamp;
use tokio::time::{Instant, sleep, sleep_until};

use super::{continuous, entries, open};
use crate::harness::World;

/// Gives so many records of 1,000 bytes at each time, then falls silent.
struct Script(VecDeque<(Instant, usize)>);

impl Source for Script {
    type Position = ();

    async fn resume(&mut self, _: Option<()>, _: &Ledger) -> Result<()> {
        Ok(())
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        let Some((time, left)) = self.0.front_mut() else { return pending().await };
        sleep_until(*time).await;
        let rows = max_rows.min(*left);
        *left -= rows;
        self.0.pop_front_if(|(_, left)| *left == 0);
        let text = format!("{{\"body\":\"{}\"}}\n", "x".repeat(988)).repeat(rows);
        Ok(Step::Records("events".into(), Chunk::Json(JsonLines::from_checked(text.into(), rows))))
    }

    fn position(&mut self) {}
}

#[tokio::test(start_paused = true)]
async fn objects_close_by_size_age_idleness_and_shutdown() {
    let (world, start, seconds) = (World::new(), Instant::now(), Duration::from_secs);
    let evening: Timestamp = "2021-05-25T23:50:00Z".parse().unwrap();
    let clock = Clock::new(move || evening + start.elapsed());
    let mut sink = sink::Settings { flat: Some(Series::default()), clock, ..Default::default() };
    let root = sink.root(&open(&world, "out/#{datetime:yyyy-MM-dd}")).unwrap();
    let roll = Boundaries { size: 500_000, age: seconds(120), idle: seconds(90), records: None };
    let script = [(0, 560), (60, 1), (110, 1), (130, 3), (590, 2), (610, 2), (800, 5)];
    let mut source = Script(script.map(|(at, rows)| (start + seconds(at), rows)).into());
    run(&mut source, &root, &continuous(&world, sink, roll), sleep(seconds(810))).await.unwrap();

    let mut entries = entries(&world, "out");
    entries.sort_by_key(|entry| entry["key"].to_string());
    let full = entries[0]["rows"].as_u64().unwrap();
    assert!((500..=550).contains(&full), "{full}");
    let uuid = &entries[0]["key"].as_str().unwrap()[16..52];
    let found: Vec<_> =
        entries.iter().map(|it| format!("{} {} {}", it["key"], it["rows"], it["closed"])).collect();
    let found: Vec<_> = found.iter().map(|it| it.replace(uuid, "UUID").replace('"', "")).collect();
    let expected = [
        &format!("2021-05-25_part-UUID-0.json {full} size"),
        &format!("2021-05-25_part-UUID-1.json {} age", 562 - full),
        "2021-05-25_part-UUID-2.json 3 idle",
        "2021-05-25_part-UUID-3.json 4 idle",
        "2021-05-26_part-UUID-4.json 5 shutdown",
    ];
    assert_eq!(found, expected);
    let idle = &world.manifests("out")[2];
    assert_eq!(idle["created"].as_str().unwrap()[..19], *"2021-05-25T23:53:40");
}
