//! Writes rows to a folder or to `gs://bucket/prefix`, and commits them with a manifest:
//!
//! ```text
//! cargo run -p bucketline-sink --example write_rows -- out
//! ```

use bucketline_sink::{Place, Result, Settings, Sink};

#[derive(serde::Serialize)]
struct Order {
    id: u64,
    zip: &'static str,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let destination = Place::open(&std::env::args().nth(1).unwrap_or("out".into()))?;
    let mut sink = Sink::new(destination, Settings::default())?;
    sink.write_rows("orders", &[Order { id: 1, zip: "00412" }, Order { id: 2, zip: "10115" }])
        .await?;
    for entry in sink.commit().await?.entries {
        println!("{}: {} rows", entry.uri, entry.rows);
    }
    Ok(())
}
