use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A CRC32C checksum, written as eight lower-case hex digits. The default is that of no bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Crc32c(pub u32);

impl Crc32c {
    /// The checksum of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(crc32c::crc32c(bytes))
    }

    /// Extends the checksum over the bytes that follow.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0 = crc32c::crc32c_append(self.0, bytes);
    }
}

impl fmt::Display for Crc32c {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl FromStr for Crc32c {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match u32::from_str_radix(text, 16) {
            Ok(value) if text.len() == 8 && !text.starts_with('+') => Ok(Self(value)),
            _ => Err(Error::corrupt(format!("{text:?} is not a CRC32C of eight hex digits"))),
        }
    }
}

impl From<Crc32c> for String {
    fn from(checksum: Crc32c) -> Self {
        checksum.to_string()
    }
}

impl TryFrom<String> for Crc32c {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
