//! Pipes records to the test server through expiring tokens, an outage and kills, and counts them.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Write,
    ops::Range,
    path::PathBuf,
    process::{Child, ChildStdin, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bucketline_testkit::{Credentials, Fault, Rule, Server};

use crate::{
    test_servers::lake,
    tools::{binary, cargo, command, run, target_dir},
};

const FLAGS: &str = "run - gs://lake/soak --spool-limit 8MB --roll-age 3s --chunk-size 256KiB \
                     --retry-interval 100ms";
/// The length of each record, so that the size of a segment tells how many reached it.
const WIDTH: u64 = 100;
const TICK: Duration = Duration::from_millis(20);
const RECORDS_PER_TICK: u64 = 100;
/// The ids that each start may use.
const IDS_PER_START: u64 = 1_000_000_000;
/// The parts of the soak for which memory is reported. The outage fills the middle one.
const PARTS: usize = 10;

#[derive(clap::Args)]
pub struct Soak {
    /// How long to go on.
    #[arg(long, default_value_t = 10.0)]
    minutes: f64,
    /// Decides when the kills come.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Rig {
    server: Server,
    folder: PathBuf,
    segments: BTreeSet<PathBuf>,
    /// The ids of the whole records that reached the spool, start by start.
    spooled: Vec<Range<u64>>,
}

pub fn soak(options: &Soak) -> Result<()> {
    let length = Duration::try_from_secs_f64(options.minutes * 60.).context("--minutes")?;
    ensure!(length.as_secs() >= 15, "--minutes is at least 0.25");
    run(&mut cargo("build --package bucketline-cli"))?;
    let (mut rig, mut random) = (Rig::new()?, fastrand::Rng::with_seed(options.seed));
    let (began, mut peaks) = (Instant::now(), [0; PARTS]);
    let part = || (began.elapsed().div_duration_f64(length) * PARTS as f64) as usize;
    let (mut kills, mut is_out) = (0, false);
    while part() < PARTS {
        let (mut job, born) = (rig.start()?, Instant::now());
        let life = length.mul_f64(random.f64().powi(2) / 4.);
        let first = rig.spooled.len() as u64 * IDS_PER_START;
        let pipe = job.stdin.take().context("no pipe")?;
        let producer = thread::spawn(move || produce(pipe, first));
        while let Some(peak) = peaks.get_mut(part())
            && born.elapsed() < life
            && job.try_wait()?.is_none()
        {
            *peak = resident_kib(&job).max(*peak);
            if is_out != (part() == PARTS / 2) {
                is_out = !is_out;
                rig.set_outage(is_out);
            }
            thread::sleep(TICK * 5);
        }
        ensure!(
            job.try_wait()?.is_none() || rig.was_outage(part()),
            "the job ended: {}",
            rig.log()
        );
        kills += u32::from(job.try_wait()?.is_none());
        job.kill()?;
        job.wait()?;
        drop(producer.join());
        rig.note_segment(first)?;
    }
    rig.set_outage(false);
    let status = rig.start()?.wait()?;
    ensure!(matches!(status.code(), Some(0 | 3)), "the last start failed: {}", rig.log());
    println!("{} starts, {kills} of them killed, seed {}", rig.spooled.len(), options.seed);
    rig.check_records()?;
    check_memory(&peaks, length)
}

/// Writes records until the pipe breaks. Writes end inside records, as a buffered producer's do.
fn produce(mut pipe: ChildStdin, first: u64) -> std::io::Result<()> {
    let mut unsent = Vec::new();
    for tick in (first..).step_by(RECORDS_PER_TICK as usize) {
        for id in tick..tick + RECORDS_PER_TICK {
            writeln!(unsent, r#"{{"id":"{id:020}","pad":"{id:061}"}}"#)?;
        }
        let end = unsent.len() - held_back(tick);
        pipe.write_all(unsent.drain(..end).as_slice())?;
        thread::sleep(TICK);
    }
    Ok(())
}

fn held_back(tick: u64) -> usize {
    fastrand::Rng::with_seed(tick).usize(..WIDTH as usize)
}

fn resident_kib(job: &Child) -> u64 {
    let output = command("ps", &format!("-o rss= -p {}", job.id())).output();
    output.ok().and_then(|it| String::from_utf8_lossy(&it.stdout).trim().parse().ok()).unwrap_or(0)
}

fn check_memory(peaks: &[u64], length: Duration) -> Result<()> {
    println!("\n| until second | peak MiB |\n|--:|--:|");
    for (part, peak) in (1..).zip(peaks) {
        println!("| {} | {} |", (length * part / PARTS as u32).as_secs(), peak >> 10);
    }
    let (early, late) = peaks.split_at(PARTS / 2);
    let [early, late] = [early, late].map(|peaks| peaks.iter().copied().max().unwrap_or(0));
    ensure!(early > 0, "`ps` reported no memory");
    ensure!(late <= early * 3 / 2, "memory grew by more than half");
    Ok(())
}

impl Rig {
    fn new() -> Result<Self> {
        let (server, folder) = (lake(), target_dir()?.join("soak"));
        server.log_requests(false);
        server.require_auth(true);
        server.set_token_lifetime(Duration::from_secs(2));
        drop(fs::remove_dir_all(&folder));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("key.json"), server.credentials(Credentials::AuthorizedUser))?;
        Ok(Self { server, folder, segments: BTreeSet::new(), spooled: Vec::new() })
    }

    fn start(&self) -> Result<Child> {
        let log = File::options().append(true).create(true).open(self.folder.join("log"))?;
        let mut job = command(binary("debug")?, FLAGS);
        job.args(["--endpoint", self.server.url(), "--credentials=key.json", "--state=state"]);
        Ok(job.current_dir(&self.folder).stdin(Stdio::piped()).stderr(log).spawn()?)
    }

    fn log(&self) -> String {
        format!("see {}", self.folder.join("log").display())
    }

    fn set_outage(&self, is_out: bool) {
        self.server.clear_faults();
        if is_out {
            self.server.inject(Rule::any().always(), Fault::Status(503));
        }
    }

    /// Whether a job that gave up in this part may have done so for the outage.
    fn was_outage(&self, part: usize) -> bool {
        (PARTS / 2..=PARTS / 2 + 1).contains(&part)
    }

    /// Notes what the start that was just ended had recorded, if it came to that.
    fn note_segment(&mut self, first: u64) -> Result<()> {
        let mut size = 0;
        for segment in fs::read_dir(self.folder.join("state/spool")).into_iter().flatten() {
            let segment = segment?.path();
            if !segment.is_dir() || !self.segments.insert(segment.clone()) {
                continue;
            }
            for piece in fs::read_dir(segment)? {
                let piece = piece?;
                if let Ok(start) = piece.file_name().to_string_lossy().parse::<u64>() {
                    size = size.max(start + piece.metadata()?.len());
                }
            }
        }
        // A JSON object is whole without its line end.
        self.spooled.push(first..first + (size + 1) / WIDTH);
        Ok(())
    }

    fn check_records(&self) -> Result<()> {
        let mut landed = Vec::new();
        for object in self.server.list("lake", "soak/stdin/") {
            for line in str::from_utf8(&object.bytes())?.lines() {
                landed.push(line.split('"').nth(3).context("a record has no id")?.parse::<u64>()?);
            }
        }
        landed.sort_unstable();
        let spooled: Vec<_> = self.spooled.iter().cloned().flatten().collect();
        println!("{} records reached the spool, and {} landed", spooled.len(), landed.len());
        ensure!(!spooled.is_empty() && landed == spooled, "they differ: {}", self.log());
        Ok(())
    }
}
