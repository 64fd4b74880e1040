//! Runs a shell command once, and reads what it printed twice:
//!
//! ```text
//! cargo run -p bucketline-spool --example replay_command -- date
//! ```

use std::io::{self, copy, stdout};

use bucketline_spool::{Producer, Spool};

fn main() -> io::Result<()> {
    let command = std::env::args_os().nth(1).unwrap_or("date".into());
    let folder = tempfile::tempdir()?;
    let mut spool = Spool::open(folder.path(), 1 << 30)?;
    let segment = spool.record(Producer::command(command), Ok)?;
    for _ in 0..2 {
        copy(&mut segment.read([], None), &mut stdout())?;
    }
    Ok(segment.remove()?)
}
