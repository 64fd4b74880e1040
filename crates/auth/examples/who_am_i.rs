//! Says which default credentials would be used. It sends no request.
//!
//! ```text
//! cargo run -p bucketline-auth --example who_am_i
//! ```

use bucketline_auth::Source;

fn main() -> bucketline_core::Result<()> {
    println!("{}", Source::find(|name| std::env::var(name).ok())?.identity());
    Ok(())
}
