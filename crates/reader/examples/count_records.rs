//! Counts the records of a file, a folder or `gs://bucket/prefix`:
//!
//! ```text
//! cargo run -p bucketline-reader --example count_records -- examples
//! ```

use bucketline_reader::{Event, Finder, Found, Place, Records, Selection};

#[tokio::main]
async fn main() -> bucketline_core::Result<()> {
    let source = Place::open(&std::env::args().nth(1).unwrap_or("examples".into()))?;
    let mut scan = Finder::new(source, &Selection::default())?.scan(None).await?;
    let mut objects = Vec::new();
    while let Some(found) = scan.next().await? {
        match found {
            Found::Object(object) => objects.push(object.into()),
            Found::Skipped(info, why) => println!("{}: {}", info.name, why.reason()),
        }
    }

    let (mut records, mut rows) =
        (Records::new(objects, Default::default(), Default::default()), 0);
    while let Some(event) = records.next(usize::MAX).await? {
        match event {
            Event::Records { chunk, .. } => rows += chunk.rows(),
            Event::Finished { object, .. } => {
                println!("{}: {} records", object.uri(), std::mem::take(&mut rows));
            }
            Event::Broken(_, cause) => return Err(cause),
            Event::Missing(object) => println!("{}: gone", object.uri()),
        }
    }
    Ok(())
}
