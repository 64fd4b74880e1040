"""Runs a command, and prints its seconds and its peak resident bytes.

A caller that holds much memory cannot measure that itself, as its children inherit its peak.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def execute(*command: object) -> tuple[str, Cost]:
    """Runs a process to its end. Gives its stdout and what it cost."""
    arguments = [str(part) for part in command]
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            arguments, stdout=subprocess.PIPE, stderr=log, text=True
        ) as child,
    ):
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            log.seek(0)
            sys.exit(
                f"{log.read()}exit code {child.returncode} from {' '.join(arguments)}"
            )
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return output, Cost(seconds, usage.ru_utime + usage.ru_stime, peak)


if __name__ == "__main__":
    _, cost = execute(*sys.argv[1:])
    print(cost.seconds, cost.peak_bytes)
