"""Reads public test files with the binary, directly and through its Parquet, and checks the values."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from oracles import ORACLES, Answer, parse_json
from values import same

NOWHERE = "127.0.0.1:9"
OFFLINE = dict.fromkeys(("STORAGE_EMULATOR_HOST", "GCE_METADATA_HOST", "GCE_METADATA_IP"), NOWHERE)


class Wrong(Exception):
    """The binary failed, or gave other records than the oracle."""


def bucketline(binary: Path, *arguments: str | Path) -> str:
    done = subprocess.run(
        [binary, *arguments], env=os.environ | OFFLINE, capture_output=True, check=False
    )
    if done.returncode != 0:
        raise Wrong(f"{arguments[0]} ended with {done.returncode}: {done.stderr.decode().strip()}")
    return done.stdout.decode()


def compare(stage: str, answer: Answer, output: str) -> None:
    records = [parse_json(line) for line in output.split("\n")[:-1]]
    if len(records) != len(answer.records):
        raise Wrong(f"{stage}: {len(records)} records, not {len(answer.records)}")
    for row, (expected, found) in enumerate(zip(answer.records, records, strict=True), 1):
        # A table gives each record every column, so a key that was absent comes back as null.
        kept = {key: value for key, value in found.items() if key in expected or value is not None}
        if not same(expected, kept):
            raise Wrong(f"{stage}: record {row} is {found!r:.400}, not {expected!r:.400}")


def check(binary: Path, path: Path, answer: Answer) -> None:
    compare("read", answer, bucketline(binary, "cat", path, *answer.flags))
    with tempfile.TemporaryDirectory() as folder:
        bucketline(binary, "run", path, folder, "--to=parquet", *answer.flags)
        rows = sum(pq.ParquetFile(it).read().num_rows for it in Path(folder).rglob("*.parquet"))
        if rows != len(answer.records):
            raise Wrong(f"PyArrow finds {rows} rows in our Parquet, not {len(answer.records)}")
        compare("round trip", answer, bucketline(binary, "cat", folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    passed = failed = 0
    for kind, oracle in ORACLES.items():
        paths = sorted((options.corpus / kind).glob(f"*.{kind}"))
        if not paths:
            sys.exit(f"{options.corpus / kind} holds no .{kind} files")
        for path in paths:
            answer = oracle(path)
            if answer.note:
                print(f"note: {kind}/{path.name}: {answer.note}")
            try:
                check(options.binary, path, answer)
                passed += 1
            except Wrong as wrong:
                print(f"FAILED: {kind}/{path.name}: {wrong}", flush=True)
                failed += 1
    print(f"{passed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
