//! Prints the type in which all the given CSV fields keep their meaning:
//!
//! ```text
//! cargo run -p bucketline-schema --example infer_type -- 10115 00412
//! ```

use bucketline_schema::{Overrides, Seen, Shape};

fn main() -> bucketline_core::Result<()> {
    let mut seen = Seen::default();
    std::env::args().skip(1).for_each(|field| seen.see_cell(&field));
    let shape = Shape::new([("fields".to_owned(), seen)], 1)?;
    print!("{}", shape.resolve(&Overrides::default())?.to_text());
    Ok(())
}
