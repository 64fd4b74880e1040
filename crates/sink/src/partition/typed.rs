//! Tells rows of a batch apart by their key columns, without spelling them.

use arrow_array::{Array, RecordBatch, StringArray, cast::AsArray};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;
use bucketline_schema::per_second;
use jiff::{Timestamp, tz::TimeZone};

use super::{END, NULL, memo::Signature, probe::Probe};

/// The seconds since 1970 in which every zone's date has a year of four digits.
const USUAL_TIMES: std::ops::Range<i64> = -30_000_000_000..250_000_000_000;

/// One probe's column.
pub(super) struct Typed<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    /// Each takes so many bytes.
    Fixed(Buffer, usize),
    Text(&'a StringArray),
    /// Times in so many units a second, of which only the hour in this zone counts.
    Hours(Buffer, i64, TimeZone),
}

impl<'a> Typed<'a> {
    /// `None` if the probe's values must be spelled to be told apart.
    pub fn new(batch: &'a RecordBatch, probe: &Probe, zone: &TimeZone) -> Option<Self> {
        let mut named = batch.schema_ref().fields().iter().filter(|it| *it.name() == probe.path[0]);
        named.next().filter(|_| probe.path.len() == 1 && named.next().is_none())?;
        let array = batch.column_by_name(&probe.dotted)?;
        let bytes = || array.to_data().buffers()[0].clone();
        let values = match (array.data_type(), probe.period) {
            (DataType::Timestamp(unit, stored), Some(_)) => {
                let is_zoned = stored.as_ref().is_some_and(|name| !name.is_empty());
                let zone = if is_zoned { zone.clone() } else { TimeZone::UTC };
                Values::Hours(bytes(), per_second(*unit), zone)
            }
            (_, Some(_)) => return None,
            (DataType::Utf8, None) => Values::Text(array.as_string()),
            (other, None) => other.primitive_width().map(|width| Values::Fixed(bytes(), width))?,
        };
        Some(Self { nulls: array.nulls(), values })
    }

    /// Appends bytes that only rows with the same folder have, if there are such.
    #[inline]
    pub fn sign(&self, row: usize, signature: &mut Signature) -> Option<()> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            signature.push(NULL.into(), 1);
            return Some(());
        }
        signature.push(END.into(), 1);
        match &self.values {
            Values::Fixed(bytes, width) => signature.extend(&bytes[row * width..][..*width]),
            Values::Text(texts) => signature.extend(texts.value(row).as_bytes()),
            Values::Hours(times, per_second, zone) => {
                let seconds = times.typed_data::<i64>()[row].div_euclid(*per_second);
                let instant = Timestamp::from_second(seconds).ok();
                let offset = zone.to_offset(instant.filter(|_| USUAL_TIMES.contains(&seconds))?);
                let hour = (seconds + i64::from(offset.seconds())).div_euclid(3600);
                signature.push((hour as u32).into(), size_of::<u32>());
            }
        }
        Some(())
    }
}
