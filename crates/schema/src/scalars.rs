use arrow_schema::{DataType, TimeUnit};

use crate::{MAX_DECIMAL_DIGITS, Moment, Number, UTC};

/// What inference takes one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// True or false.
    Bool = 1,
    /// A number of any size.
    Number = 2,
    /// A date.
    Date = 4,
    /// A date and time with no zone.
    Datetime = 8,
    /// A date and time in UTC.
    Timestamp = 16,
    /// Anything else.
    Text = 32,
}

impl Class {
    /// The class of a value that its format marks as a string.
    #[inline]
    pub fn of_string(text: &str) -> Self {
        Moment::parse(text).map_or(Self::Text, |moment| moment.class())
    }

    /// The class of text that has no type of its own, such as a CSV field.
    pub fn of_cell(cell: &str) -> Self {
        Number::from_cell(cell).map_or_else(|| Self::of_word(cell), |_| Self::Number)
    }

    /// The class of a cell that is not a number.
    pub(crate) fn of_word(cell: &str) -> Self {
        parse_bool(cell).map_or_else(|| Self::of_string(cell), |_| Self::Bool)
    }
}

/// Reads `true` or `false` in lower case, upper case or with a capital.
#[inline]
pub fn parse_bool(cell: impl AsRef<[u8]>) -> Option<bool> {
    match cell.as_ref() {
        b"true" | b"True" | b"TRUE" => Some(true),
        b"false" | b"False" | b"FALSE" => Some(false),
        _ => None,
    }
}

/// A summary of values that are neither lists nor objects. Merging is the same in any order.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scalars {
    classes: u8,
    /// Some number or boolean had that type in its source, so a plain string would change it.
    pub literal: bool,
    past_int64: bool,
    past_float64: bool,
    whole_digits: u8,
    scale: u8,
}

impl Scalars {
    /// Stands for all values of a stored type, if that type can widen.
    pub fn of_type(data_type: &DataType) -> Option<Self> {
        use DataType::*;
        let of = |class: Class| Self { classes: class as u8, ..Self::default() };
        let number = |past_int64, past_float64, whole_digits, scale| Self {
            past_int64,
            past_float64,
            whole_digits,
            scale,
            ..of(Class::Number)
        };
        Some(match data_type {
            Boolean => of(Class::Bool),
            Int8 | Int16 | Int32 | UInt8 | UInt16 | UInt32 => number(false, false, 10, 0),
            Int64 => number(false, true, 19, 0),
            UInt64 => number(true, true, 20, 0),
            Float16 | Float32 | Float64 => number(true, false, u8::MAX, 0),
            Decimal128(precision, scale) => {
                let scale = u8::try_from(*scale).ok()?;
                number(true, true, precision.saturating_sub(scale), scale)
            }
            Date32 => of(Class::Date),
            Timestamp(_, None) => of(Class::Datetime),
            Timestamp(_, Some(_)) => of(Class::Timestamp),
            _ => return None,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.classes == 0
    }

    #[inline]
    pub fn has_text(&self) -> bool {
        self.classes & Class::Text as u8 != 0
    }

    #[inline]
    pub fn add(&mut self, class: Class) {
        self.classes |= class as u8;
    }

    #[inline(always)]
    pub fn add_number(&mut self, number: &Number) {
        let (whole_digits, scale) = number.decimal_digits();
        self.add(Class::Number);
        self.past_int64 = self.past_int64 || number.to_i64().is_none();
        self.past_float64 = self.past_float64 || number.to_f64().is_none();
        self.whole_digits = self.whole_digits.max(whole_digits);
        self.scale = self.scale.max(scale);
    }

    pub fn merge(&mut self, other: Self) {
        self.classes |= other.classes;
        self.literal |= other.literal;
        self.past_int64 |= other.past_int64;
        self.past_float64 |= other.past_float64;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
    }

    /// The type, other than text, that holds all the values.
    pub fn common_type(&self, unit: TimeUnit) -> Option<DataType> {
        let only = |class: Class| self.classes == class as u8;
        let fits_decimal = self.whole_digits.saturating_add(self.scale) <= MAX_DECIMAL_DIGITS;
        Some(match () {
            () if only(Class::Bool) => DataType::Boolean,
            () if only(Class::Date) => DataType::Date32,
            () if only(Class::Datetime) => DataType::Timestamp(unit, None),
            () if only(Class::Timestamp) => DataType::Timestamp(unit, Some(UTC.into())),
            () if !only(Class::Number) => return None,
            () if !self.past_int64 => DataType::Int64,
            () if !self.past_float64 => DataType::Float64,
            () if fits_decimal => DataType::Decimal128(MAX_DECIMAL_DIGITS, self.scale as i8),
            () => return None,
        })
    }
}
