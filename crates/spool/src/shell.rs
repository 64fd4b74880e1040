//! Chooses a shell in which a pipeline fails if any of its parts does.

use std::{
    ffi::{OsStr, OsString},
    io,
    process::{Command, Stdio},
};

const SH: &str = "/bin/sh";

/// Older versions of dash lack `pipefail`. With `xpg_echo`, bash's `echo` reads escapes as theirs does.
const WITH_PIPEFAIL: [&[&str]; 2] =
    [&[SH, "-o", "pipefail"], &["bash", "-O", "xpg_echo", "-o", "pipefail"]];

/// Bash prints the text of a command that dies of a signal, unless it traps that signal. Subshells
/// lose their traps, so these are set before each command.
const DISCREET: &str = "if [ \"$BASH_VERSION\" ]; then set -T; \
    trap 'trap \"exit 1\" ABRT BUS FPE HUP ILL KILL QUIT SEGV XCPU XFSZ' DEBUG; fi; ";

/// The command that runs `line`.
pub(crate) fn command(line: &OsStr) -> io::Result<Command> {
    if !line.as_encoded_bytes().contains(&b'|') {
        return Ok(with_line(&[SH], line));
    }
    let shell = WITH_PIPEFAIL.into_iter().find(|shell| parses(shell, ":".as_ref()));
    let shell = shell.ok_or_else(|| {
        io::Error::other("a pipeline needs bash, or a /bin/sh with pipefail, to show a failed part")
    })?;
    // Bash would quote the line.
    if !parses(shell, line) {
        return Err(io::Error::other(format!(
            "it has a syntax error, which `{} -n` shows",
            shell[0]
        )));
    }
    Ok(with_line(shell, &OsString::from_iter([DISCREET.as_ref(), line])))
}

fn with_line(shell: &[&str], line: &OsStr) -> Command {
    let mut command = Command::new(shell[0]);
    command.args(&shell[1..]).arg("-c").arg(line);
    command
}

/// Runs none of `line`.
fn parses(shell: &[&str], line: &OsStr) -> bool {
    let mut check = with_line(&[shell, &["-n"]].concat(), line);
    check.stdin(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
