//! Lists the committed objects of a local destination, and checks them against their manifests:
//!
//! ```text
//! cargo run -p bucketline-cli -- run examples/orders.csv out
//! cargo run -p bucketline-manifest --example list_committed -- out
//! ```

use bucketline_core::Result;
use bucketline_manifest::{Runs, list, verify};
use bucketline_store::Place;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let root = Place::open(&std::env::args().nth(1).unwrap_or("out".into()))?;
    for write in list(&root, &Runs::default()).await? {
        for (name, entry) in write.objects() {
            println!("{}: {} rows", root.store.uri(&name), entry.rows);
        }
    }
    let report = verify(&root, &Runs::default()).await?;
    println!("{} missing, {} altered", report.missing.len(), report.altered.len());
    Ok(())
}
