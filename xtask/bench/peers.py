"""Runs one peer and prints its seconds and CPU seconds, counted after its import and start-up.

    peers.py PEER CASE SOURCE TARGET

Peers may reorder rows and leave timestamps as text. Parquet uses snappy, and gzip the lowest level
that the peer offers. Each is imported only in its own process, so that its memory is its own.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from cases import Case, named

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


def pattern(path: Path) -> Path:
    return path / f"*{path.suffix}" if path.is_dir() else path


def connect_duckdb() -> "duckdb.DuckDBPyConnection":
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("SET enable_progress_bar = false")
    return db


def duckdb_job(case: Case, source: Path, target: Path) -> Job:
    db = connect_duckdb()
    db.sql("SET preserve_insertion_order = false")
    key, null = case.partition_by, case.dataset.null
    options = DUCKDB_OPTIONS[case.target] + (f", PARTITION_BY ({key})" if key else "")
    table = (
        f"read_csv({quoted(source)}, nullstr = {quoted(null)})"
        if null
        else quoted(source)
    )
    return lambda: db.sql(f"COPY (FROM {table}) TO {quoted(target)} ({options})")


def polars_job(case: Case, source: Path, target: Path) -> Job:
    import polars as pl

    key = case.partition_by
    files = pl.PartitionBy(target, key=key, include_key=False) if key else target
    scans: dict[str, Callable[[Path], pl.LazyFrame]] = {
        "parquet": pl.scan_parquet,
        "avro": lambda path: pl.read_avro(path).lazy(),
        "csv": lambda path: pl.scan_csv(path, null_values=case.dataset.null or None),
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
    scan = scans[case.source.removesuffix(".gz")]
    return lambda: sinks[case.target](scan(source))


def chdb_job(case: Case, source: Path, target: Path) -> Job:
    import chdb

    def file(path: Path, extension: str) -> str:
        formats = {
            "avro": "Avro",
            "parquet": "Parquet",
            "csv": "CSVWithNames",
            "ndjson": "JSONEachRow",
        }
        return f"file({quoted(path)}, {formats[extension.removesuffix('.gz')]})"

    db = chdb.connect(":memory:")
    db.query("SET output_format_parquet_compression_method = 'snappy'")
    db.query("SET output_format_compression_level = 1, session_timezone = 'UTC'")
    if case.dataset.null:
        db.query(f"SET format_csv_null_representation = {quoted(case.dataset.null)}")
    into, rows = file(target, case.target), file(source, case.source)
    return lambda: db.query(f"INSERT INTO FUNCTION {into} SELECT * FROM {rows}")


JOBS: dict[str, Callable[[Case, Path, Path], Job]] = {
    "DuckDB": duckdb_job,
    "Polars": polars_job,
    "chDB": chdb_job,
}


def main() -> None:
    peer, name, source, target = sys.argv[1:]
    job = JOBS[peer](named(name), pattern(Path(source)), Path(target))
    start, cpu_start = time.perf_counter(), time.process_time()
    job()
    print(time.perf_counter() - start, time.process_time() - cpu_start)


if __name__ == "__main__":
    main()
