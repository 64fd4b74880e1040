//! One field that folders are named after.

use std::{borrow::Cow, slice};

use arrow_schema::TimeUnit;
use bucketline_layout::Period;
use bucketline_schema::{Moment, RESCUED, json};
use jiff::{SignedDuration, Timestamp, civil::date, tz::TimeZone};

pub(super) struct Probe {
    pub path: Vec<String>,
    /// The path with dots. A top-level field of this very name comes before a nested one.
    pub dotted: String,
    pub period: Option<Period>,
    /// The type that all values so far have in JSON, or `json` if they differ.
    pub type_name: Option<&'static str>,
    /// The values that a period was asked of, but that are no time.
    misfits: u64,
    /// The first of those.
    misfit: String,
}

impl Probe {
    pub fn new(path: &[String], period: Option<Period>) -> Self {
        Self {
            path: path.into(),
            dotted: path.join("."),
            period,
            type_name: None,
            misfits: 0,
            misfit: String::new(),
        }
    }

    /// Updates `found` with a top-level member of the record.
    #[inline]
    pub fn look<'a>(&self, name: &[u8], value: &'a [u8], found: &mut Option<&'a [u8]>) {
        let own = found.filter(|it| *it != b"null");
        if name == self.dotted.as_bytes() {
            *found = if self.period.is_some() && value == b"null" { own } else { Some(value) };
        } else if self.path.len() > 1 && name == self.path[0].as_bytes() {
            *found = own.or(json::descend(value, &self.path[1..]));
        } else if self.period.is_some() && name == RESCUED.as_bytes() {
            // A time that fits no published type is still the record's time.
            let paths = [slice::from_ref(&self.dotted), &self.path];
            *found = own.or_else(|| paths.iter().find_map(|path| json::descend(value, path)));
        }
    }

    /// What a user would not expect of the folders.
    pub fn warning(&self) -> Option<String> {
        let Self { dotted, misfits, misfit, .. } = self;
        let advice = match misfit.as_bytes() {
            _ if self.type_name.is_none() => {
                return Some(format!(
                    "no record has a value in `{dotted}`, so all are in its null partition: check \
                     the name, and give a folder that was made by dt=day(ts) as that again"
                ));
            }
            [] => return None,
            [b'"', ..] => format!(
                "--type {dotted}=date, datetime or timestamp reads other spellings, and refuses bad ones"
            ),
            _ => "a number is no time, as it does not say its unit".into(),
        };
        Some(format!(
            "`{dotted}` is not an ISO 8601 time in {misfits} of the records, which are in its null \
             partition; the first has {misfit} ({advice})"
        ))
    }

    /// What a folder shows for the JSON `value`, before it is escaped. `None` is null.
    pub fn show<'a>(&mut self, value: Option<&'a [u8]>, zone: &TimeZone) -> Option<Cow<'a, [u8]>> {
        let value = value.filter(|value| *value != b"null")?;
        let found = type_of(value);
        self.type_name =
            Some(if self.type_name.is_none_or(|it| it == found) { found } else { "json" });
        let text = json::text(value);
        let Some(period) = self.period else { return Some(text) };
        let shown = str::from_utf8(&text).ok().and_then(|text| period_of(text, period, zone));
        if shown.is_none() && self.misfits == 0 {
            self.misfit = format!("{:.60}", String::from_utf8_lossy(value));
        }
        self.misfits += u64::from(shown.is_none());
        shown.map(|text| text.into_bytes().into())
    }
}

fn type_of(value: &[u8]) -> &'static str {
    let is_small = |digits: &[u8]| digits.len() <= 18 && digits.iter().all(u8::is_ascii_digit);
    match value {
        [b'"', ..] => "string",
        [b't' | b'f', ..] => "bool",
        [b'-', digits @ ..] | digits if is_small(digits) => "int64",
        _ => "json",
    }
}

/// An instant is seen from `zone`. A date, or a time without an offset, is taken as it is written.
fn period_of(text: &str, period: Period, zone: &TimeZone) -> Option<String> {
    let moment = Moment::parse(text)?;
    let micros = moment.to_units(TimeUnit::Microsecond);
    let nanos = || Some(moment.to_units(TimeUnit::Nanosecond)?.div_euclid(1000));
    let mut seconds = micros.or_else(nanos)?.div_euclid(1_000_000);
    if moment.is_zoned() {
        // Instants end a day before dates do, and the last day is a common stand-in for "never".
        let instant = Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX);
        seconds += i64::from(zone.to_offset(instant).seconds());
    }
    let time = date(1970, 1, 1).at(0, 0, 0, 0).checked_add(SignedDuration::from_secs(seconds));
    Some(period.of(time.ok()?))
}
