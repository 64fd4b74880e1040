use std::{collections::HashSet, sync::Arc};

use bucketline_core::{Crc32c, ErrorKind, ObjectInfo, Result};
use bucketline_decode::{CsvOptions, Limits, Options};
use bucketline_manifest::{Altered, Entry, Report, Runs, list, verify};
use bucketline_reader::{Event, Object, Records, Settings, Types};
use bucketline_sink::{Encoding, Format};
use bucketline_store::Place;
use futures::{StreamExt, TryStreamExt, stream};

const OBJECTS_AT_ONCE: usize = 4;

/// Does what [`verify`] does, then reads each listed object, hashes it and counts its records.
pub async fn verify_deep(root: &Place, runs: &Runs) -> Result<Report> {
    let writes = list(root, runs).await?;
    let mut report = verify(root, runs).await?;
    let faulty = report.missing.iter().chain(report.altered.iter().map(|altered| &altered.uri));
    let faulty: HashSet<_> = faulty.cloned().collect();
    let objects = writes.iter().flat_map(|write| write.objects());
    let checks: Vec<_> = objects
        .filter(|(_, entry)| !faulty.contains(&entry.uri))
        .map(|(name, entry)| check(root, name, entry))
        .collect();
    let altered: Vec<_> = stream::iter(checks).buffered(OBJECTS_AT_ONCE).try_collect().await?;
    report.altered.extend(altered.into_iter().flatten());
    Ok(report)
}

async fn check(root: &Place, name: String, entry: &Entry) -> Result<Option<Altered>> {
    let reason = match read(root, &name).await {
        Ok(None) => "it vanished while it was being checked".into(),
        Ok(Some((_, crc32c))) if crc32c != entry.crc32c => {
            format!("its bytes have CRC32C {crc32c}, not {}", entry.crc32c)
        }
        Ok(Some((rows, _))) if !agrees(&name, rows, entry.rows) => {
            format!("it has {rows} records, not {}", entry.rows)
        }
        Ok(Some(_)) => return Ok(None),
        Err(error) if matches!(error.kind(), ErrorKind::Data | ErrorKind::Corrupt) => {
            error.to_string()
        }
        Err(error) => return Err(error),
    };
    Ok(Some(Altered { uri: entry.uri.clone(), reason }))
}

/// Bodies are read back as lines, and one with a line break takes several.
fn agrees(name: &str, found: u64, listed: u64) -> bool {
    let has_bodies = Encoding::from_name(name).is_some_and(|it| it.format() == Format::StringBody);
    found == listed || (has_bodies && found > listed)
}

async fn read(root: &Place, name: &str) -> Result<Option<(u64, Crc32c)>> {
    let Some(info) = root.store.head(name).await? else { return Ok(None) };
    // Without the store's word for it, the reader works the checksum out.
    let object = Object::new(root.store.clone(), ObjectInfo { crc32c: None, ..info });
    // The write may have raised these.
    let limits = Limits { max_record_size: 1 << 30, max_columns: usize::MAX, ..Limits::default() };
    let is_csv = Encoding::from_name(name).is_some_and(|it| it.format() == Format::Csv);
    let csv = CsvOptions::default();
    let csv = if is_csv { csv.for_own_output([].into()) } else { csv };
    let decode = Options { limits, csv, ..Options::default() };
    let settings = Settings { decode, pass_json: true, checksums: true, ..Settings::default() };
    let mut records = Records::new(vec![Arc::new(object)], Types::default(), settings);
    let mut rows = 0;
    loop {
        match records.next(usize::MAX).await? {
            Some(Event::Records { chunk, .. }) => rows += chunk.rows() as u64,
            Some(Event::Finished { crc32c, .. }) => return Ok(crc32c.map(|crc32c| (rows, crc32c))),
            _ => return Ok(None),
        }
    }
}
