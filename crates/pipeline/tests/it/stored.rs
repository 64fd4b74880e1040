//! The bytes of a job's payload and ledger entries, which later releases must go on reading.

use bucketline_checkpoint::{Checkpoint, Snapshot};
use bucketline_pipeline::{
    Boundaries, Claim, Finder, Objects, Place, Reading, Settings, State, Summary, run,
};
use jiff::Timestamp;
use serde_json::{Value, value::RawValue};
use tempfile::TempDir;

type Raw = Box<RawValue>;

/// A job that committed a.csv and a record of b.csv, and has not published them. The words in
/// capitals differ from run to run.
const PAYLOAD: &str = concat!(
    r#"{"run":"RUN","pending":{"write":{"version":1,"destination":"/ROOT/out/","#,
    r#""manifest":{"version":1,"run":"RUN","resources":[{"name":"in","key":"in/RUN.ndjson","#,
    r#""uri":"/ROOT/out/in/RUN.ndjson","rows":2,"bytes":50,"crc32c":"694d12e4","closed":"end"}],"#,
    r#""write":"RUN","created":"TIME","prefix":"","schemas":{"in":[{"name":"id","type":"int64"},"#,
    r#"{"name":"_rescued","type":"json"}]}},"manifest_key":"_runs/RUN/RUN/_SUCCESS.json","#,
    r#""unique_names":true,"objects":[{"rename":{"source":{"name":"ROOT/out/_tmp/JOB/1/RUN-0","#,
    r#""generation":GEN,"metageneration":1,"size":50,"crc32c":"694d12e4","created":"TIME","#,
    r#""content_type":null,"content_encoding":null,"storage_class":null,"metadata":{}},"#,
    r#""target":"ROOT/out/in/RUN.ndjson"}}]},"time":"TIME"},"finished":false,"#,
    r#""position":{"half_read":[{"bucket":null,"name":"ROOT/in/b.csv"}],"#,
    r#""feed":{"listed":null,"polled":null,"waiting":[]},"recipes":[{"source":"/ROOT/in","#,
    r#""selection":{"globs":[],"no_recurse":false,"include_hidden":false,"since":null,"#,
    r#""min_age":null,"tags":[],"skip_tags":[],"run":"all"},"outputs":[]}],"on_change":"reread","#,
    r#""published":{"in":{"version":1,"columns":[{"name":"id","type":"int64"},"#,
    r#"{"name":"_rescued","type":"json"}]}},"actions":{"owed":[],"parked":[]}}}"#,
);
const ENTRIES: [(&str, &str); 2] = [
    ("in/a.csv", r#"{"g":GEN,"s":5,"c":"dc6c796a"}"#),
    (
        "in/b.csv",
        r#"{"g":GEN,"s":9,"at":{"position":{"offset":0,"lines":0,"records":0,"nesting":0},"skip":1}}"#,
    ),
];
const STAGED: &str = "{\"id\":1,\"_rescued\":null}\n{\"id\":2,\"_rescued\":null}\n";

struct Job(TempDir);

impl Job {
    fn new() -> Self {
        let job = Self(tempfile::tempdir().unwrap());
        job.write("in/a.csv", "id\n1\n");
        job.write("in/b.csv", "id\n2\n3\n4\n");
        job
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn place(&self, name: &str) -> Place {
        Place::open(self.0.path().join(name).to_str().unwrap()).unwrap()
    }

    /// `text` with the generation of the file `name` filled in.
    async fn pin(&self, text: &str, name: &str) -> String {
        let place = self.place(name);
        let object = place.store.head(&place.name).await.unwrap().unwrap();
        text.replace("GEN", &object.generation.to_string())
    }

    async fn payload(&self, template: &str, job: &str, run: &str) -> String {
        let text = self.pin(template, &format!("out/_tmp/{job}/1/{run}-0")).await;
        let root = self.place("").folder();
        text.replace("RUN", run).replace("JOB", job).replace("ROOT/", &root)
    }

    async fn run(&self, limit: Option<u64>) -> bucketline_core::Result<Summary> {
        let finder = Finder::new(self.place("in"), &Default::default())?;
        let reading = Reading { limit, on_drift: Some(Default::default()), ..Reading::default() };
        let mut settings = Settings {
            state: Some(State { place: self.place("state"), claim: Claim::new("pin") }),
            continuous: Some(Boundaries::default()),
            ..Settings::default()
        };
        settings.sink.partition = Some(String::new());
        let mut source = Objects::new(vec![finder], reading)?;
        run(&mut source, &self.place("out"), &settings, std::future::pending()).await
    }
}

#[tokio::test]
async fn a_commit_stores_these_bytes() {
    let job = Job::new();
    job.write("out/in", "a file that keeps the write from being published");
    job.run(Some(2)).await.unwrap_err();

    let state = Snapshot::<Raw>::read(&job.place("state")).await.unwrap().unwrap();
    let stored = state.payload.unwrap();
    let run = serde_json::from_str::<Value>(stored.get()).unwrap()["run"].clone();
    let is_time = |text: &str| text.contains(':') && text.parse::<Timestamp>().is_ok();
    let parts = stored.get().split('"').map(|part| if is_time(part) { "TIME" } else { part });
    let expected = job.payload(PAYLOAD, &state.job, run.as_str().unwrap()).await;
    assert_eq!(Vec::from_iter(parts).join("\""), expected);
    for (name, entry) in ENTRIES {
        let stored: Raw = state.ledger.get(&job.place(name).uri()).await.unwrap().unwrap();
        assert_eq!(stored.get(), job.pin(entry, name).await);
    }
}

#[tokio::test]
async fn a_job_goes_on_from_these_bytes() {
    let (job, run) = (Job::new(), "20260910T120000000Z-a2ead194061c1136");
    let raw = |text| RawValue::from_string(text).unwrap();
    let (state, _) = Checkpoint::acquire(&job.place("state"), &Claim::new("pin")).await.unwrap();
    job.write(&format!("out/_tmp/{}/1/{run}-0", state.job()), STAGED);
    for (name, entry) in ENTRIES {
        state.ledger().insert(&job.place(name).uri(), &raw(job.pin(entry, name).await));
    }
    let template = PAYLOAD.replace("TIME", "2026-09-10T12:00:00Z");
    let payload = raw(job.payload(&template, state.job(), run).await);
    state.save_and_release(&payload).await.unwrap();

    let summary = job.run(None).await.unwrap();
    assert_eq!((summary.run.as_str(), summary.recovered.is_some()), (run, true));
    let mut files: Vec<_> = job.0.path().join("out/in").read_dir().unwrap().flatten().collect();
    files.sort_by_key(|file| file.path());
    let texts: Vec<_> =
        files.iter().map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
    assert_eq!(texts, [STAGED, &STAGED.replace('1', "3").replace('2', "4")]);
}
