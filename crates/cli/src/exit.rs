//! Exit codes.

use std::{io, process::ExitCode};

use bucketline::{Error, ErrorKind};

/// How a command that did its work ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Done {
    Clean,
    /// With rejects, rescued values or missing objects.
    WithRemarks,
}

impl Done {
    pub fn remarkable_if(condition: bool) -> Self {
        if condition { Self::WithRemarks } else { Self::Clean }
    }
}

pub fn code(outcome: anyhow::Result<Done>) -> ExitCode {
    let error = match outcome {
        Ok(Done::Clean) => return ExitCode::SUCCESS,
        Ok(Done::WithRemarks) => return 3.into(),
        Err(error) => error,
    };
    // The reader of our output has seen enough, as `head` does.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    tracing::error!("{error:#}");
    match error.downcast_ref::<Error>().map(Error::kind) {
        Some(ErrorKind::Config) => 2.into(),
        Some(ErrorKind::Busy) => 75.into(),
        _ => ExitCode::FAILURE,
    }
}
