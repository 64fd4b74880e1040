"""Runs one peer on one file and prints its seconds, counted after its import and start-up.

    peers.py PEER SOURCE TARGET [PARTITION_COLUMN]

Peers may reorder rows and leave timestamps as text. Parquet uses snappy, and gzip the lowest level
that the peer offers. Each is imported only in its own process, so that its memory is its own.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb

Job = Callable[[], object]

DUCKDB_OPTIONS = {
    "parquet": "FORMAT parquet, COMPRESSION snappy",
    "csv": "FORMAT csv",
    "ndjson": "FORMAT json",
    "ndjson.gz": "FORMAT json, COMPRESSION gzip",
}


def quoted(path: Path | str) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def extension(path: Path) -> str:
    return path.name.partition(".")[2]


def connect_duckdb() -> "duckdb.DuckDBPyConnection":
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("SET enable_progress_bar = false")
    return db


def duckdb_job(source: Path, target: Path, key: str | None = None) -> Job:
    db = connect_duckdb()
    db.sql("SET preserve_insertion_order = false")
    options = DUCKDB_OPTIONS[extension(target)] + (f", PARTITION_BY ({key})" if key else "")
    return lambda: db.sql(f"COPY (FROM {quoted(source)}) TO {quoted(target)} ({options})")


def polars_job(source: Path, target: Path, key: str | None = None) -> Job:
    import polars as pl

    files = pl.PartitionBy(target, key=key, include_key=False) if key else target
    scans: dict[str, Callable[[Path], pl.LazyFrame]] = {
        "parquet": pl.scan_parquet,
        "csv": pl.scan_csv,
        "ndjson": pl.scan_ndjson,
    }
    sinks: dict[str, Callable[[pl.LazyFrame], object]] = {
        "parquet": lambda rows: rows.sink_parquet(
            files, compression="snappy", maintain_order=False, mkdir=True
        ),
        "ndjson": lambda rows: rows.sink_ndjson(target, maintain_order=False),
        "ndjson.gz": lambda rows: rows.sink_ndjson(
            target, compression="gzip", compression_level=1, maintain_order=False
        ),
    }
    scan = scans[extension(source).removesuffix(".gz")]
    return lambda: sinks[extension(target)](scan(source))


def chdb_job(source: Path, target: Path) -> Job:
    import chdb

    def file(path: Path) -> str:
        formats = {"parquet": "Parquet", "csv": "CSVWithNames", "ndjson": "JSONEachRow"}
        return f"file({quoted(path)}, {formats[extension(path).removesuffix('.gz')]})"

    db = chdb.connect(":memory:")
    db.query("SET output_format_parquet_compression_method = 'snappy'")
    db.query("SET output_format_compression_level = 1, session_timezone = 'UTC'")
    return lambda: db.query(f"INSERT INTO FUNCTION {file(target)} SELECT * FROM {file(source)}")


JOBS: dict[str, Callable[..., Job]] = {
    "DuckDB": duckdb_job,
    "Polars": polars_job,
    "chDB": chdb_job,
}


def main() -> None:
    peer, source, target, *key = sys.argv[1:]
    job = JOBS[peer](Path(source), Path(target), *key)
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
