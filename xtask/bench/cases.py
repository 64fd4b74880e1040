"""What the benchmark measures. A new row is one more entry in `CASES`."""

from dataclasses import dataclass
from pathlib import Path

from datasets import (
    EVENTS,
    FLIGHTS,
    LINES,
    MEASURES,
    MESSAGES,
    ORDERS,
    PATCHY,
    READINGS,
    REQUESTS,
    TENANTS,
    WORDS,
    Dataset,
)


@dataclass(frozen=True)
class Case:
    """One conversion. Formats are file extensions."""

    name: str
    dataset: Dataset
    source: str
    target: str
    scale: float = 1.0
    """The rows, as a multiple of `--rows`."""
    fixed_rows: int | None = None
    peers: tuple[str, ...] = ("DuckDB", "Polars", "chDB")
    flags: tuple[str, ...] = ()
    """What Bucketline needs to read the source, and its limits."""
    partition_by: str | None = None
    """A column that every tool moves into Hive folders."""
    piped: bool = False
    """Bucketline gets the source from `cat`, by way of its spool."""
    files: int = 1
    """The source is a folder of this many files."""
    large: bool = False
    """Its records would not fit in memory."""

    def rows(self, base: int) -> int:
        return self.fixed_rows or round(base * self.scale)


LAYOUT = (f"--binary-layout={Path(__file__).with_name('readings.layout')}",)
PATTERN = (r"--text-pattern=^(?<id>\d+) (?<ts>\S+) (?<session>\S+) (?<path>.*)",)


def parser(
    name: str, dataset: Dataset, source: str, flags: tuple[str, ...] = ()
) -> Case:
    return Case(
        f"Parser: {name} to Parquet",
        dataset,
        source,
        "parquet",
        0.5,
        peers=(),
        flags=flags,
    )


CASES = (
    Case("NDJSON to Parquet: flat", EVENTS, "ndjson", "parquet"),
    Case("NDJSON to Parquet: nested", ORDERS, "ndjson", "parquet", scale=0.5),
    Case("NDJSON to Parquet: varying keys", PATCHY, "ndjson", "parquet", scale=0.5),
    Case("NDJSON to Parquet: escapes", MESSAGES, "ndjson", "parquet"),
    Case("NDJSON to Parquet: gzipped", EVENTS, "ndjson.gz", "parquet"),
    Case("CSV to Parquet: narrow", EVENTS, "csv", "parquet"),
    Case("CSV to Parquet: wide and numeric", MEASURES, "csv", "parquet", scale=0.2),
    Case("CSV to Parquet: quoted newlines", MESSAGES, "csv", "parquet"),
    Case("CSV to Parquet: real flights", FLIGHTS, "csv", "parquet"),
    Case("Parquet to NDJSON: flat", EVENTS, "parquet", "ndjson"),
    Case("Parquet to NDJSON: nested", ORDERS, "parquet", "ndjson", scale=0.5),
    Case("Parquet to gzipped NDJSON: flat", EVENTS, "parquet", "ndjson.gz"),
    Case(
        "Parquet to gzipped NDJSON: nested", ORDERS, "parquet", "ndjson.gz", scale=0.5
    ),
    Case("Parquet to Parquet", EVENTS, "parquet", "parquet"),
    # DuckDB would have to download an extension.
    Case("Avro to Parquet", EVENTS, "avro", "parquet", peers=("Polars", "chDB")),
    Case(
        "10,000 small files to Parquet",
        EVENTS,
        "ndjson",
        "parquet",
        scale=0.2,
        files=10_000,
    ),
    Case("Start-up: 10 KB to Parquet", EVENTS, "ndjson", "parquet", fixed_rows=48),
    parser("XML", EVENTS, "xml"),
    parser("access log", REQUESTS, "log"),
    parser("pairs", EVENTS, "kv"),
    parser("text", LINES, "txt"),
    parser("text by a pattern", WORDS, "txt", PATTERN),
    parser("binary", READINGS, "bin", LAYOUT),
    Case(
        "5,000 partitions in 256 MiB: NDJSON to Parquet",
        TENANTS,
        "ndjson",
        "parquet",
        scale=9,
        peers=("DuckDB", "Polars"),
        flags=("--memory=256MiB",),
        partition_by="tenant",
        large=True,
    ),
    Case("Pipe: NDJSON to NDJSON", EVENTS, "ndjson", "ndjson", peers=(), piped=True),
    Case(
        "Memory: 20 times the flat NDJSON",
        EVENTS,
        "ndjson",
        "parquet",
        20,
        peers=(),
        large=True,
    ),
)


def named(name: str) -> Case:
    return next(case for case in CASES if case.name == name)
