//! Sizes, lengths of time and moments, as flags spell them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo, Timestamp, civil::DateTime, tz::Offset};

/// `512`, `1000MB`, `1.5GiB`.
pub fn size(text: &str) -> Result<u64, String> {
    let wrong = || "a size is a number with B, KB, MB, GB, TB, KiB, MiB, GiB or TiB".to_owned();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_ascii_lowercase();
    let unit = unit.strip_suffix('b').unwrap_or(&unit);
    let (prefix, base) = unit.strip_suffix('i').map_or((unit, 1000_f64), |prefix| (prefix, 1024.));
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix);
    let number: f64 = number.trim().parse().map_err(|_| wrong())?;
    let bytes = number * base.powi(power.ok_or_else(wrong)? as i32);
    if (0. ..=2_f64.powi(53)).contains(&bytes) { Ok(bytes.round() as u64) } else { Err(wrong()) }
}

pub fn memory_size(text: &str) -> Result<usize, String> {
    size(text)?.try_into().map_err(|_| "that is more than this machine can address".into())
}

/// `500ms`, `5s`, `1h30m`, `7d`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let unit = if text.ends_with(|c: char| c.is_ascii_digit()) { "s" } else { "" };
    let span = format!("{text}{unit}").to_ascii_lowercase().parse::<Span>();
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    signed
        .and_then(Duration::try_from)
        .map_err(|_| "a time is like 500ms, 5s, 10m, 2h or 7d".into())
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|time| !time.is_zero()).ok_or("it must be more than zero".into())
}

/// `2025-03-01T12:00:00Z`, a date or time in UTC, or how long ago.
pub fn moment(text: &str) -> Result<Timestamp, String> {
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let has_unit = text.ends_with(char::is_alphabetic);
    let ago = || Timestamp::now().checked_sub(duration(text).ok().filter(|_| has_unit)?).ok();
    let moment = text.parse().ok().or_else(in_utc).or_else(ago);
    moment
        .ok_or("a moment is like 2025-03-01, 2025-03-01T12:00:00Z, or 2h for that long ago".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        let good =
            [("512", 512), ("1000MB", 1_000_000_000), ("16mib", 16 << 20), ("1.5 KiB", 1536)];
        for (text, bytes) in good {
            assert_eq!(size(text), Ok(bytes), "{text}");
        }
        for text in ["", "MB", "-1", "1XB", "nan", "1e30", "1,5MB"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations() {
        let good =
            [("500ms", 500), ("5", 5000), ("1M", 60_000), ("1m30s", 90_000), ("1d", 86_400_000)];
        for (text, millis) in good {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in ["", "-5s", "soon", "1y"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn moments() {
        for text in ["2025-03-01", "2025-03-01T00:00:00", "2025-03-01T01:00:00+01:00"] {
            assert_eq!(moment(text).unwrap().to_string(), "2025-03-01T00:00:00Z");
        }
        assert!(moment("2h").unwrap() < Timestamp::now());
        assert!(moment("2025").is_err());
    }
}
