//! Counts how often it was started, in a folder or at `gs://bucket/prefix`:
//!
//! ```text
//! cargo run -p bucketline-checkpoint --example count_starts -- out/starts
//! ```

use bucketline_checkpoint::{Checkpoint, Claim, Place};

#[tokio::main]
async fn main() -> bucketline_core::Result<()> {
    let place = Place::open(&std::env::args().nth(1).unwrap_or("out/starts".into()))?;
    let (mut checkpoint, earlier) =
        Checkpoint::acquire(&place, &Claim::new("count starts")).await?;
    let starts: u64 = earlier.unwrap_or(0) + 1;
    checkpoint.save(&starts).await?;
    println!("this is start number {starts}");
    checkpoint.release().await
}
