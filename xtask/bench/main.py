"""Times Bucketline beside its peers, and prints a Markdown table.

A child's peak memory cannot read lower than this process's, so this file imports nothing large.
"""

import argparse
import hashlib
import json
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cases import CASES, Case
from timed import Cost, execute

HERE = Path(__file__).parent
OURS = "Bucketline"
OUTPACED = 1.5
"""A peer that takes this many times as long as another does not run again."""
LEGEND = """Best of {runs} on {cores} cores, seed {seed}. Each pair is Bucketline's, then the fastest peer's.
Speed is the peer's seconds over ours, and CPU the least CPU seconds of any peer over ours. Memory
and size are ours over the fastest peer's. A peer's time leaves out its import; its memory does not.

| case | input | peer | seconds | CPU seconds | peak MiB | speed | CPU | memory | size | records |
|---|--:|---|--:|--:|--:|--:|--:|--:|--:|---|"""


@dataclass(frozen=True)
class Run:
    cost: Cost
    files: list[Path]


def data(*arguments: object) -> str:
    return execute(sys.executable, HERE / "data.py", *arguments)[0].strip()


def input_file(case: Case, rows: int, seed: int, cache: Path) -> Path:
    recipe = repr((case.dataset, case.files, seed)).encode()
    recipe += (HERE / "data.py").read_bytes() + (HERE / "sources.py").read_bytes()
    version = hashlib.sha256(recipe).hexdigest()[:8]
    path = cache / f"{case.dataset.name}-{rows}-{version}.{case.source}"
    if not path.exists():
        data("generate", case.name, rows, seed, path)
    return path


def run_ours(binary: Path, case: Case, source: Path, folder: Path) -> Run:
    flags = ["--to", case.target.removesuffix(".gz"), "--json", *case.flags]
    if case.target.endswith(".gz"):
        flags += ["--compression", "gzip"]
    if case.dataset.null:
        flags += ["--null", case.dataset.null]
    if case.partition_by:
        flags += ["--partition-by", case.partition_by]
    command = [binary, "run", source, folder, *flags]
    if case.piped:
        pipe = 'cat "$0" | "$@"'
        command = ["sh", "-c", pipe, source, binary, "run", "-", folder, *flags]
        command += ["--state", folder / "_state"]
    output, cost = execute(*command)
    manifests = json.loads(output.splitlines()[-1])["manifests"]
    entries = [
        entry
        for m in manifests
        for entry in json.loads(Path(m).read_text())["resources"]
    ]
    return Run(cost, [folder / entry["key"] for entry in entries])


def run_peer(peer: str, case: Case, source: Path, folder: Path) -> Run:
    target = folder / f"output.{case.target}"
    output, whole = execute(
        sys.executable, HERE / "peers.py", peer, case.name, source, target
    )
    seconds, cpu_seconds = map(float, output.split())
    files = [file for file in folder.rglob("*") if file.is_file()]
    return Run(Cost(seconds, cpu_seconds, whole.peak_bytes), files)


def best(earlier: Run, run: Run) -> Run:
    """The lower times and the higher peak, with the files of the later run."""
    one, other = earlier.cost, run.cost
    times = min(one.seconds, other.seconds), min(one.cpu_seconds, other.cpu_seconds)
    return Run(Cost(*times, max(one.peak_bytes, other.peak_bytes)), run.files)


def contenders(peers: dict[str, Cost]) -> list[str]:
    return [
        peer
        for peer, cost in peers.items()
        if all(cost.seconds < OUTPACED * other.seconds for other in peers.values())
        or all(cost.cpu_seconds <= other.cpu_seconds for other in peers.values())
    ]


def measure(case: Case, source: Path, options: argparse.Namespace) -> dict[str, Run]:
    """Lets the tools take turns, so that a busy moment does not fall on one alone."""
    runs: dict[str, Run] = {}
    peers = list(case.peers)
    for _ in range(options.runs):
        for tool in (OURS, *peers):
            folder = options.outputs / tool
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            os.sync()
            if tool == OURS:
                run = run_ours(options.binary, case, source, folder)
            else:
                run = run_peer(tool, case, source, folder)
            runs[tool] = best(runs.get(tool, run), run)
        peers = contenders({peer: runs[peer].cost for peer in peers})
    return runs


def stored(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.1f} KB"


def checksum(case: Case, run: Run) -> str:
    # Thousands of paths would not fit a command line.
    paths = [run.files[0].parents[1] / "*" / "*"] if case.partition_by else run.files
    return data("checksum", case.name, case.target, *paths)


def holds(case: Case, run: Run, expected: str) -> bool:
    """Whether DuckDB finds the expected values, and Polars and PyArrow as many rows."""
    if checksum(case, run) != expected:
        return False
    counts = (
        [] if case.large else data("count", case.name, case.target, *run.files).split()
    )
    return all(count == expected.split()[0] for count in counts)


def report(case: Case, source: Path, runs: dict[str, Run]) -> bool:
    """Prints the row of one case. Tells whether our output holds the records of the input."""
    ours, expected = runs[OURS], data("checksum", case.name, case.source, source)
    same = holds(case, ours, expected)
    records, ratios, costs = "same" if same else "DIFFERENT", [""] * 4, [ours.cost]
    if peer := min(case.peers, key=lambda peer: runs[peer].cost.seconds, default=""):
        theirs = runs[peer]
        costs.append(theirs.cost)
        shares = (
            theirs.cost.seconds / ours.cost.seconds,
            min(runs[peer].cost.cpu_seconds for peer in case.peers)
            / ours.cost.cpu_seconds,
            ours.cost.peak_bytes / theirs.cost.peak_bytes,
            stored(ours.files) / stored(theirs.files),
        )
        ratios = [f"{share:.2f}" for share in shares]
        if checksum(case, theirs) != expected:
            records += ", but not the peer's"
    cells = (
        case.name,
        size(stored(list(source.iterdir()) if source.is_dir() else [source])),
        peer,
        " / ".join(f"{cost.seconds:.3f}" for cost in costs),
        " / ".join(f"{cost.cpu_seconds:.3f}" for cost in costs),
        " / ".join(f"{cost.peak_bytes / 2**20:.0f}" for cost in costs),
        *ratios,
        records,
    )
    print(f"| {' | '.join(cells)} |", flush=True)
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--runs", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--filter", required=True)
    options = parser.parse_args()
    cases = [case for case in CASES if options.filter.lower() in case.name.lower()]
    if not cases:
        sys.exit(
            f"no case matches; choose from: {'; '.join(case.name for case in CASES)}"
        )

    options.folder.mkdir(parents=True, exist_ok=True)
    print(
        LEGEND.format(runs=options.runs, cores=os.cpu_count(), seed=options.seed),
        flush=True,
    )
    all_same = True
    for case in cases:
        source = input_file(case, case.rows(options.rows), options.seed, options.folder)
        with tempfile.TemporaryDirectory(
            prefix="outputs-", dir=options.folder
        ) as outputs:
            options.outputs = Path(outputs)
            all_same &= report(case, source, measure(case, source, options))
    if not all_same:
        sys.exit("an output does not hold the records of its input")


if __name__ == "__main__":
    main()
