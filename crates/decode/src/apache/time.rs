use jiff::fmt::{strtime::BrokenDownTime, temporal::DateTimePrinter};

/// What `%t` writes between its brackets.
pub(super) const STANDARD_TIME: &str = "%d/%b/%Y:%H:%M:%S %z";

/// A time that was read from a line.
pub(super) struct Time {
    /// The instant in ISO 8601, in UTC.
    pub instant: String,
    /// The offset that the server wrote, as `+05:30`.
    pub offset: String,
    /// The bytes that it took up.
    pub length: usize,
}

/// Reads the time that `text` starts with.
pub(super) fn read(format: &str, text: &str) -> Option<Time> {
    let (time, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let instant = DateTimePrinter::new().timestamp_to_string(&time.to_timestamp().ok()?);
    Some(Time { instant, offset: time.to_string("%:z").ok()?, length })
}
