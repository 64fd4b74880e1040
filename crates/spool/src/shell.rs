//! Chooses a shell in which a pipeline fails if any of its parts does.

use std::{
    ffi::{OsStr, OsString},
    io,
    process::{Command, Stdio},
};

const SH: &str = "/bin/sh";

/// Older versions of dash lack `pipefail`. With these options, bash expands no braces, and its `echo`
/// reads `\n` and the like, as in dash.
const WITH_PIPEFAIL: [&[&str]; 2] =
    [&[SH, "-o", "pipefail"], &["bash", "+B", "-O", "xpg_echo", "-o", "pipefail"]];

/// Bash prints the text of a command that dies of a signal, unless it traps that signal. Subshells
/// lose their traps, so these are set before each command.
const DISCREET: &str = "if [ \"$BASH_VERSION\" ]; then set -T; \
    trap 'trap \"exit 1\" ABRT ALRM BUS FPE HUP ILL IO KILL PROF QUIT SEGV SYS TRAP USR1 USR2 \
    VTALRM XCPU XFSZ' DEBUG; fi; ";

/// Whether `line` has a `|` that is not half of a `||`. Only a shell could tell whether it is quoted.
fn may_pipe(line: &OsStr) -> bool {
    line.as_encoded_bytes()
        .chunk_by(|one, next| one == next)
        .any(|run| run[0] == b'|' && run.len() != 2)
}

/// The command that runs `line`.
pub(crate) fn command(line: &OsStr) -> io::Result<Command> {
    if !may_pipe(line) {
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
