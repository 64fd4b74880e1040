//! A test server for people.

use std::{thread, time::Duration};

use anyhow::{Context, Result, ensure};
use bucketline_testkit::Server;

pub const BUCKET: &str = "lake";
pub const FAULT_SEED: u64 = 1;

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
