//! Converts a file, a folder or `gs://bucket/prefix` to Parquet:
//!
//! ```text
//! cargo run -p bucketline --example to_parquet -- examples/orders.csv out
//! ```

use bucketline::{
    pipeline::{self, Finder, Objects, Place},
    sink::{self, Encoding, Format},
};

#[tokio::main]
async fn main() -> bucketline::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let source = Place::open(&arguments.next().unwrap_or("examples/orders.csv".into()))?;
    let destination = Place::open(&arguments.next().unwrap_or("out".into()))?;

    let mut objects =
        Objects::new(vec![Finder::new(source, &Default::default())?], Default::default())?;
    let sink =
        sink::Settings { encoding: Encoding::new(Format::Parquet, None)?, ..Default::default() };
    let settings = pipeline::Settings { sink, ..Default::default() };
    let summary =
        pipeline::run(&mut objects, &destination, &settings, std::future::pending()).await?;
    println!("wrote {} rows: {}", summary.rows_written, summary.manifests.join(", "));
    Ok(())
}
