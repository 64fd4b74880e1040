//! Records and objects to feed in.

use std::{borrow::Borrow, io::Write, ops::Range, sync::LazyLock, time::Duration};

use bucketline_testkit::Attributes;
use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use serde_json::{Value, json};

/// This many [`wide`] records pass 4 MiB: the sample, and the largest object that is fetched whole.
pub const PAST_THE_SAMPLE: u64 = 2600;

/// Too large to be fetched whole.
pub static LARGE: LazyLock<String> = LazyLock::new(|| ndjson(wide(0..PAST_THE_SAMPLE)));

pub fn numbered(ids: Range<u64>) -> Vec<Value> {
    ids.map(|id| json!({"id": id, "label": format!("row {id}")})).collect()
}

/// Records of about 2 kB each, which hardly compress.
pub fn wide(ids: Range<u64>) -> Vec<Value> {
    let record = |id| {
        let mut random = fastrand::Rng::with_seed(id);
        let noise: String = (0..64).map(|_| format!("{:032x}", random.u128(..))).collect();
        json!({"id": id, "noise": format!("x{noise}")})
    };
    ids.map(record).collect()
}

pub fn ndjson(records: impl IntoIterator<Item: Borrow<Value>>) -> String {
    records.into_iter().map(|record| format!("{}\n", record.borrow())).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The attributes of an object that was created so long ago.
pub fn hours_old(hours: u64) -> Attributes {
    Attributes::new().created(Timestamp::now() - Duration::from_hours(hours))
}
