//! The input of the benchmark's rows that need a server.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::Result;

/// Fills `folder` with ten names for one file of `rows` records.
pub fn write_events(folder: &Path, rows: u32) -> Result<()> {
    fs::create_dir(folder)?;
    let mut file = BufWriter::new(File::create(folder.join("0.json"))?);
    for id in 0..u64::from(rows) {
        let noise = id.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (user, item, cents) = (noise >> 44, noise % 50_000, noise % 9973);
        writeln!(
            file,
            r#"{{"id":{id},"user":{user},"session":"s{noise:016x}","path":"/products/item-{item}","amount":{cents}.5,"ok":true}}"#
        )?;
    }
    file.into_inner()?.sync_all()?;
    Ok((1..10)
        .try_for_each(|n| fs::hard_link(folder.join("0.json"), folder.join(format!("{n}.json"))))?)
}
