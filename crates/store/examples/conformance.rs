//! Runs the conformance checks in a folder or a real bucket, with default credentials:
//!
//! ```text
//! cargo run -p bucketline-store --example conformance -- gs://bucket/scratch [CHECK]
//! ```

use bucketline_core::{Error, Result};
use bucketline_store::{Place, conformance};

#[tokio::main]
async fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let location = arguments.next().ok_or_else(|| Error::config("give a location to write in"))?;
    let place = Place::open(&location)?;
    let filter = arguments.next().unwrap_or_default();
    for name in conformance::names().filter(|name| name.contains(&filter)) {
        conformance::run(&place, name).await?;
        println!("passed: {name}");
    }
    Ok(())
}
