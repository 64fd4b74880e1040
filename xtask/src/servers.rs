//! Test servers, for people and for the Python tests.

use std::{collections::HashSet, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use bucketline_testkit::{Attributes, Control, Object, Server};

const BUCKET: &str = "lake";
const FAULT_RATE: f64 = 0.15;
const FAULT_SEED: u64 = 1;

#[derive(clap::Args)]
pub struct Serve {
    /// The port on 127.0.0.1, or 0 for a free one.
    #[arg(long, default_value_t = 4443)]
    port: u16,
    /// A bucket to create. Can be repeated.
    #[arg(long = "bucket", value_name = "NAME", default_value = BUCKET)]
    buckets: Vec<String>,
    /// Milliseconds to delay each request.
    #[arg(long, value_name = "MS", default_value_t = 0)]
    latency: u64,
    /// The share of requests that fail, from 0 to 1.
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    fault_rate: f64,
}

/// Serves until the process is stopped.
pub fn serve(options: &Serve) -> Result<()> {
    ensure!((0.0..=1.0).contains(&options.fault_rate), "--fault-rate is a share from 0 to 1");
    let server = Server::start_on(options.port)
        .with_context(|| format!("cannot listen on port {}: choose a --port", options.port))?;
    server.log_requests(false);
    server.set_latency(Duration::from_millis(options.latency));
    server.fail_randomly(options.fault_rate, FAULT_SEED);
    for bucket in &options.buckets {
        server.create_bucket(bucket);
        eprintln!("Serving gs://{bucket} from memory. Ctrl-C stops the server and drops its data.");
    }
    println!("export STORAGE_EMULATOR_HOST={}", server.url());
    loop {
        thread::park();
    }
}

/// Three servers, each with the bucket `lake`: a clean one, one that fails at random, and one whose
/// caller may only create objects. What lands in the last two shows in the first, to be read back.
pub struct TestServers {
    flaky: Server,
    create_only: Server,
    clean: Server,
}

impl TestServers {
    pub fn start() -> Self {
        let [clean, flaky, create_only] = [(); 3].map(|()| {
            let server = Server::start();
            server.create_bucket(BUCKET);
            server
        });
        flaky.fail_randomly(FAULT_RATE, FAULT_SEED);
        create_only.allow_only(&["storage.objects.create"]);
        mirror(&flaky, Control::clone(&clean));
        mirror(&create_only, Control::clone(&clean));
        Self { flaky, create_only, clean }
    }

    pub fn environment(&self) -> [(&str, String); 5] {
        [
            ("BUCKETLINE_TEST_ENDPOINT", self.clean.url().into()),
            ("BUCKETLINE_FLAKY_ENDPOINT", self.flaky.url().into()),
            ("BUCKETLINE_CREATE_ONLY_ENDPOINT", self.create_only.url().into()),
            ("GCE_METADATA_HOST", self.clean.address().to_string()),
            ("GCE_METADATA_IP", self.clean.address().to_string()),
        ]
    }
}

/// Repeats each change to an object of `origin` in `copy`, before the client hears of it.
fn mirror(origin: &Server, copy: Control) {
    let mut copied = HashSet::new();
    origin.after(move |request, origin| {
        let target = request.target.as_ref().map(|(_, name)| name);
        for name in target.into_iter().chain([&request.name]).filter(|_| request.is_mutation()) {
            if let Some(object) = origin.get(BUCKET, name) {
                copy.put_with(BUCKET, name, object.bytes(), attributes(&object));
                copied.insert(name.clone());
            } else if copied.remove(name) {
                copy.delete(BUCKET, name);
            }
        }
        None
    });
}

fn attributes(object: &Object) -> Attributes {
    let typed =
        object.content_type.iter().fold(Attributes::new(), |all, one| all.content_type(one));
    object.metadata.iter().fold(typed, |all, (key, value)| all.metadata(key, value))
}
