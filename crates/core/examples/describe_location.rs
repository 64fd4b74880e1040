//! Says how each argument is understood as a location, or why it is refused:
//!
//! ```text
//! cargo run -p bucketline-core --example describe_location -- gs://lake/in orders.csv -
//! ```

use bucketline_core::Location;

fn main() {
    let given: Vec<_> = std::env::args().skip(1).collect();
    let samples = ["gs://lake/in/q [2].csv", "orders.csv", "-", "s3://lake"].map(String::from);
    for text in if given.is_empty() { &samples[..] } else { &given } {
        match text.parse() {
            Ok(Location::Gcs { bucket, name }) => {
                println!("{text}: {name:?} in the bucket {bucket}")
            }
            Ok(Location::Local(path)) => println!("{text}: the local path {path:?}"),
            Ok(Location::Stdio) => println!("{text}: standard input or output"),
            Err(error) => println!("{text}: {:?} error: {error}", error.kind()),
        }
    }
}
