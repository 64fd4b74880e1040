use std::{fmt, io};

/// The result of any Bucketline call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, sorted by what the caller should do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is wrong. Correct it.
    Config,
    /// The bucket, object or generation does not exist.
    NotFound,
    /// The credentials are bad or lack a permission.
    Denied,
    /// The object is not in the state that the call required: it exists, or was replaced.
    Conflict,
    /// Another live process owns the state. Leave the job to it.
    Busy,
    /// The input cannot be parsed, or is past a stated limit. Correct the input.
    Data,
    /// Records do not fit the schema that the write began with. Redo it with a wider one.
    Drift,
    /// Stored bytes do not match their checksum or their format.
    Corrupt,
    /// The network, the server or the disk failed, and retries did not help. Try again later.
    Unavailable,
}

/// A failure, with a message that names the operation, the object and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {$(
        #[doc = concat!("An error of kind [`ErrorKind::", stringify!($kind), "`].")]
        pub fn $name(message: impl Into<String>) -> Self {
            Self::new(ErrorKind::$kind, message)
        }
    )*};
}

impl Error {
    /// An error of any kind. The message must hold no token, key or upload-session URL.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    constructors!(
        config => Config, not_found => NotFound, denied => Denied, conflict => Conflict,
        busy => Busy, data => Data, drift => Drift, corrupt => Corrupt,
        unavailable => Unavailable
    );

    /// What the caller should do.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the failure can come of a change that someone made since we looked: the object has
    /// gone, has come or was replaced.
    pub fn is_race(&self) -> bool {
        matches!(self.kind, ErrorKind::NotFound | ErrorKind::Conflict)
    }

    /// Puts the operation or object in front of the message.
    #[must_use]
    pub fn context(self, context: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{context}: {}", self.message))
    }

    /// The Bucketline error that crossed a `Read` or `Write` boundary inside `error`, if any.
    pub fn inside(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().cloned()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::PermissionDenied => ErrorKind::Denied,
            io::ErrorKind::AlreadyExists => ErrorKind::Conflict,
            _ => ErrorKind::Unavailable,
        };
        Self::inside(&error).unwrap_or_else(|| Self::new(kind, error.to_string()))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
