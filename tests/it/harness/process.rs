//! A command that is about to run, runs, or has run.

use std::{
    io::Write,
    process::{Child, Command, ExitStatus, Stdio},
    thread,
};

use bucketline_testkit::Gate;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::eventually;

#[must_use]
pub struct Invocation {
    command: Command,
    /// `None` leaves standard input open.
    input: Option<Vec<u8>>,
}

impl Invocation {
    pub(super) fn new(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, input: Some(Vec::new()) }
    }

    pub fn arg(mut self, arg: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// Leaves standard input open, for [`Process::send`].
    pub fn open_stdin(self) -> Self {
        Self { input: None, ..self }
    }

    pub fn spawn(mut self) -> Process {
        let mut child = self.command.spawn().expect("`cargo xtask test` builds the binary");
        if let Some(bytes) = self.input {
            let mut stdin = child.stdin.take().unwrap();
            thread::spawn(move || drop(stdin.write_all(&bytes)));
        }
        Process(Some(child))
    }

    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    /// Kills the process once a request waits at `gate`. It says whether one did before its end.
    #[must_use]
    pub fn kill_at(self, gate: &Gate) -> bool {
        let mut process = self.spawn();
        eventually(|| gate.held() > 0 || process.child().try_wait().unwrap().is_some());
        process.kill();
        gate.held() > 0
    }
}

/// A running binary, which is killed if the test ends first.
pub struct Process(Option<Child>);

impl Process {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.child().stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn signal(&mut self, signal: Signal) {
        kill_process(Pid::from_child(self.child()), signal).unwrap();
    }

    /// Sends SIGTERM, and leaves standard input open until the process has ended.
    pub fn stop(mut self) -> Output {
        let _open = self.child().stdin.take();
        self.signal(Signal::TERM);
        self.wait()
    }

    /// Ends it as `kill -9` does, unless it has ended.
    pub fn kill(self) {
        drop(self);
    }

    pub fn wait(mut self) -> Output {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output { status: output.status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn code(self, expected: i32) -> Self {
        assert_eq!(self.status.code(), Some(expected), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.code(0)
    }

    /// Checks that the command did its work, with or without remarks.
    #[track_caller]
    pub fn done(self) -> Self {
        assert!(matches!(self.status.code(), Some(0 | 3)), "{}", self.stderr);
        self
    }

    /// Checks that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in: {}", self.stderr);
        self
    }

    /// Each line of standard output, as JSON.
    #[track_caller]
    pub fn records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The last of those.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.records().pop().expect("a line on standard output")
    }
}
