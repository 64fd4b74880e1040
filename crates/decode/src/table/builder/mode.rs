use arrow_schema::{DataType, TimeUnit::Microsecond};
use bucketline_schema::{Class, Kind, MAX_DECIMAL_DIGITS, Moment, Number, UTC};

/// A column's type in the form that the hot loops test.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(super) enum Mode {
    Text,
    Int,
    Float,
    Decimal(u8),
    Bool,
    Date,
    Time(Class),
    Json,
    Unseen,
    EmptyObject,
    List,
    Struct,
    /// A type that inference from text never picks.
    Other,
    /// No column, so it takes only nulls.
    Absent,
    /// No column, and values are checked and dropped.
    Ignored,
}

impl Mode {
    pub fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Unseen => Self::Unseen,
            Kind::EmptyObject => Self::EmptyObject,
            Kind::Json => Self::Json,
            Kind::List(_) => Self::List,
            Kind::Struct(_) => Self::Struct,
            Kind::Map(..) => Self::Other,
            Kind::Plain(data_type) => match data_type {
                DataType::Utf8 => Self::Text,
                DataType::Int64 => Self::Int,
                DataType::Float64 => Self::Float,
                DataType::Decimal128(MAX_DECIMAL_DIGITS, scale @ 0..) => {
                    Self::Decimal(*scale as u8)
                }
                DataType::Boolean => Self::Bool,
                DataType::Date32 => Self::Date,
                DataType::Timestamp(Microsecond, None) => Self::Time(Class::Datetime),
                DataType::Timestamp(Microsecond, Some(zone)) if &**zone == UTC => {
                    Self::Time(Class::Timestamp)
                }
                _ => Self::Other,
            },
        }
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::Text | Self::Json | Self::Unseen | Self::EmptyObject)
    }
}

/// The value, if it has no more digits on either side of its point than were observed.
pub(super) fn decimal(number: Number, scale: u8) -> Option<i128> {
    let (whole, fraction) = number.decimal_digits();
    let fits = fraction <= scale && whole.saturating_add(scale) <= MAX_DECIMAL_DIGITS;
    number.to_decimal(MAX_DECIMAL_DIGITS, scale as i8).filter(|_| fits)
}

/// The microseconds of a time of this `class`.
#[inline(always)]
pub(super) fn micros(moment: Moment, class: Class) -> Option<i64> {
    if moment.class() == class { moment.to_units(Microsecond) } else { None }
}
