//! Reading a pipe in a way that can be ended.

use std::{
    ffi::OsString,
    fmt,
    fs::File,
    io::{self, Read},
    os::fd::{AsFd, OwnedFd},
    path::PathBuf,
    process::{Child, ExitStatus, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use bucketline_core::{Error, Result};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
    io::Errno,
};

use crate::{
    shared::{Shared, Wish},
    shell,
};

/// How often a wait for the producer looks for a wish to end.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// How often a command that has closed its output is asked for its status.
const EXIT_POLL: Duration = Duration::from_millis(2);
/// How long a drain waits for the rest of a line.
const LAST_LINE: Duration = Duration::from_secs(1);
/// How much sooner than us a producer may die of the signal that stops us too.
const SAME_SIGNAL: Duration = Duration::from_millis(100);
/// The bytes that a pipe is asked to hold, which spares most switches between its two ends.
const PIPE_SIZE: u64 = 1 << 20;
/// A shell's exit code for a command that died of SIGPIPE.
const BROKEN_PIPE: i32 = 141;

/// Where the bytes of a segment come from. `Debug` shows no command.
pub struct Producer(Kind);

enum Kind {
    Stdin,
    Path(PathBuf),
    Command(OsString),
}

impl Producer {
    /// Standard input.
    pub fn stdin() -> Self {
        Self(Kind::Stdin)
    }

    /// A named pipe or a device.
    pub fn path(path: PathBuf) -> Self {
        Self(Kind::Path(path))
    }

    /// The output of a line for `sh`. It is whole only if the command exits with 0, and a
    /// pipeline does that only if all its parts do.
    pub fn command(line: OsString) -> Self {
        Self(Kind::Command(line))
    }

    pub(crate) fn start(self, shared: Arc<Shared>) -> Result<Running> {
        let (pipe, child) =
            self.open().map_err(|it| Error::from(it).context(format!("{self:?}")))?;
        // A file, or a pipe that may not grow, is read all the same.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, PIPE_SIZE as usize);
        Ok(Running { pipe: pipe.into(), child, shared, ends_line: true, drain: None })
    }

    fn open(&self) -> io::Result<(OwnedFd, Option<Child>)> {
        Ok(match &self.0 {
            Kind::Stdin => (io::stdin().as_fd().try_clone_to_owned()?, None),
            Kind::Path(path) => {
                let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                (rustix::fs::open(path, flags, Mode::empty())?, None)
            }
            Kind::Command(line) => {
                let mut child = shell::command(line)?.stdout(Stdio::piped()).spawn()?;
                (child.stdout.take().expect("it is piped").into(), Some(child))
            }
        })
    }
}

impl fmt::Debug for Producer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Stdin => f.write_str("standard input"),
            Kind::Path(path) => write!(f, "{}", path.display()),
            Kind::Command(_) => f.write_str("the command of --exec"),
        }
    }
}

/// The error that ends a recording on request. As with damage, a filter first gives what it holds.
pub(crate) fn stopped() -> Error {
    Error::data("the recording was stopped")
}

fn failed(status: ExitStatus) -> Error {
    let advice = match status.code() {
        Some(BROKEN_PIPE) => {
            ": if the command is a pipeline in which a part such as `head` is meant to cut off \
             those before it, start it with `set +o pipefail;`"
        }
        _ => "",
    };
    Error::unavailable(format!(
        "the command of --exec failed ({status}), so nothing was committed{advice}"
    ))
}

/// A producer's bytes. Dropping it kills a command.
pub(crate) struct Running {
    pipe: File,
    child: Option<Child>,
    shared: Arc<Shared>,
    ends_line: bool,
    /// Once draining: the bytes still to take of those that waited, and when to give up on a line.
    drain: Option<(u64, Instant)>,
}

impl Running {
    fn wish(&self) -> Wish {
        self.shared.look().wish
    }

    /// How many more bytes may be taken from the pipe.
    fn allowance(&mut self) -> u64 {
        let waiting = || rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0).min(PIPE_SIZE);
        match self.wish() {
            Wish::Record => u64::MAX,
            Wish::Quit => 0,
            Wish::Drain => match *self.drain.get_or_insert_with(|| (waiting(), Instant::now())) {
                (0, since) => u64::from(!self.ends_line && since.elapsed() < LAST_LINE),
                (left, _) => left,
            },
        }
    }

    fn is_readable(&self) -> io::Result<bool> {
        match poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&PATIENCE)) {
            Err(Errno::INTR) => Ok(false),
            ready => Ok(ready? > 0),
        }
    }

    fn note(&mut self, bytes: &[u8]) {
        self.ends_line = bytes.ends_with(b"\n");
        if let Some((left @ 1.., since)) = &mut self.drain {
            (*left, *since) = (*left - bytes.len() as u64, Instant::now());
        }
    }

    /// Whether the end of the pipe is the end of what the producer had to say.
    fn check_end(&mut self) -> Result<()> {
        if self.child.is_none() && !self.ends_line {
            thread::sleep(SAME_SIGNAL);
        }
        while self.wish() == Wish::Record {
            let Some(child) = &mut self.child else { return Ok(()) };
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(failed(status)),
                None => thread::sleep(EXIT_POLL),
            }
        }
        Err(stopped())
    }
}

impl Read for Running {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let most = self.allowance().min(buffer.len() as u64) as usize;
            if most == 0 {
                return Err(stopped().into());
            } else if !self.is_readable()? {
                continue;
            }
            match self.pipe.read(&mut buffer[..most]) {
                Ok(0) => return Ok(self.check_end().map(|()| 0)?),
                Ok(count) => {
                    self.note(&buffer[..count]);
                    return Ok(count);
                }
                Err(error) => match error.kind() {
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => {}
                    _ => return Err(error),
                },
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            drop(child.kill().and_then(|()| child.wait()));
        }
    }
}
