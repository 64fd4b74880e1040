"""Times Bucketline beside its peers, and prints a Markdown table.

A child's peak memory cannot read lower than this process's, so this file imports nothing large.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from cases import CASES, Case

HERE = Path(__file__).parent
OURS = "Bucketline"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    files: list[Path]


def execute(*command: object) -> tuple[str, float, int]:
    """Runs a process to its end. Gives its stdout, its seconds and its peak resident bytes."""
    arguments = [str(part) for part in command]
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, text=True) as child,
    ):
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            log.seek(0)
            sys.exit(f"{log.read()}exit code {child.returncode} from {' '.join(arguments)}")
    return output, seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def data(*arguments: object) -> str:
    return execute(sys.executable, HERE / "data.py", *arguments)[0].strip()


def input_file(case: Case, rows: int, cache: Path) -> Path:
    recipe = repr(case.dataset).encode()
    recipe += (HERE / "data.py").read_bytes() + (HERE / "sources.py").read_bytes()
    version = hashlib.sha256(recipe).hexdigest()[:8]
    path = cache / f"{case.dataset.name}-{rows}-{version}.{case.source}"
    if not path.exists():
        data("generate", case.name, rows, path)
    return path


def run_ours(binary: Path, case: Case, source: Path, folder: Path) -> Run:
    flags = ["--to", case.target.removesuffix(".gz"), "--json", *case.flags]
    if case.target.endswith(".gz"):
        flags += ["--compression", "gzip"]
    if case.partition_by:
        flags += ["--partition-by", case.partition_by]
    command = [binary, "run", source, folder, *flags]
    if case.piped:
        pipe = 'cat "$0" | "$@"'
        command = ["sh", "-c", pipe, source, binary, "run", "-", folder, *flags]
        command += ["--state", folder / "_state"]
    output, seconds, peak = execute(*command)
    manifests = json.loads(output.splitlines()[-1])["manifests"]
    entries = [entry for m in manifests for entry in json.loads(Path(m).read_text())["resources"]]
    return Run(seconds, peak, [folder / entry["key"] for entry in entries])


def run_peer(peer: str, case: Case, source: Path, folder: Path) -> Run:
    target = folder / f"output.{case.target}"
    keys = [case.partition_by] if case.partition_by else []
    output, _, peak = execute(sys.executable, HERE / "peers.py", peer, source, target, *keys)
    return Run(float(output), peak, [file for file in folder.rglob("*") if file.is_file()])


def measure(case: Case, source: Path, options: argparse.Namespace) -> dict[str, list[Run]]:
    """Lets the tools take turns, so that a busy moment does not fall on one alone."""
    runs: dict[str, list[Run]] = {tool: [] for tool in (OURS, *case.peers)}
    for _ in range(options.runs):
        for tool, done in runs.items():
            folder = options.folder / "outputs" / tool
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            os.sync()
            if tool == OURS:
                done.append(run_ours(options.binary, case, source, folder))
            else:
                done.append(run_peer(tool, case, source, folder))
    return runs


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.1f} KB"


def report(case: Case, source: Path, runs: dict[str, list[Run]]) -> bool:
    """Prints the rows of one case. Tells whether every output holds the records of the input."""
    expected = data("checksum", case.name, case.source, source)
    best = {tool: min(run.seconds for run in done) for tool, done in runs.items()}
    fastest_peer = min((best[peer] for peer in case.peers), default=None)
    title, all_same = f"{case.name}, {size(source.stat().st_size)}", True
    for tool, done in runs.items():
        files = done[-1].files
        # Thousands of paths would not fit a command line.
        paths = [files[0].parents[1] / "*" / "*"] if case.partition_by else files
        same = data("checksum", case.name, case.target, *paths) == expected
        cells = (
            title,
            tool,
            f"{best[tool]:.3f}",
            f"{fastest_peer / best[tool]:.2f}" if fastest_peer else "",
            f"{max(run.peak_bytes for run in done) / 2**20:.0f}",
            size(sum(file.stat().st_size for file in files))
            + (f" in {len(files):,} files" if len(files) > 1 else ""),
            "same" if same else "DIFFERENT",
        )
        print(f"| {' | '.join(cells)} |", flush=True)
        title, all_same = "", all_same and same
    return all_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--runs", type=int, required=True)
    parser.add_argument("--filter", required=True)
    options = parser.parse_args()
    cases = [case for case in CASES if options.filter.lower() in case.name.lower()]
    if not cases:
        sys.exit(f"no case matches; choose from: {'; '.join(case.name for case in CASES)}")

    options.folder.mkdir(parents=True, exist_ok=True)
    print(f"Best of {options.runs} on {os.cpu_count()} cores. Speed 1.00 is the fastest peer's.\n")
    print("| case | tool | seconds | speed | peak MiB | output | rows and checksum |")
    print("|---|---|--:|--:|--:|--:|---|", flush=True)
    all_same = True
    for case in cases:
        source = input_file(case, case.rows(options.rows), options.folder)
        all_same &= report(case, source, measure(case, source, options))
        shutil.rmtree(options.folder / "outputs")
    if not all_same:
        sys.exit("an output does not hold the records of its input")


if __name__ == "__main__":
    main()
