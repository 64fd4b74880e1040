"""What the benchmark measures. A new row is one more entry in `CASES`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Dataset:
    """Columns as (name, DuckDB type, expression).

    An expression sees the row number `i`, and `pick(i, salt, n)` and `skewed(i, salt, n)`: numbers
    below `n` that look random but are the same in every run.
    """

    name: str
    columns: tuple[tuple[str, str, str], ...]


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

    def rows(self, base: int) -> int:
        return self.fixed_rows or round(base * self.scale)


def one_of(salt: int, words: str) -> str:
    """An expression that picks among `words`, the first ones more often."""
    choices = words.split()
    return f"{choices}[1 + skewed(i, {salt}, {len(choices)})]"


KINDS = "page_view click scroll search add_to_cart login checkout refund"
COUNTRIES = "US DE GB FR IN BR JP CA ES IT NL AU MX PL SE KR TR ZA NG AR"
SECTIONS = "products search blog account help offers"

EVENTS = Dataset(
    "events",
    (
        ("id", "BIGINT", "1000000 + i"),
        ("ts", "TIMESTAMPTZ", "epoch_ms(1767225600000 + 40 * i + pick(i, 1, 2000))"),
        ("user_id", "BIGINT", "skewed(i, 2, 1000000)"),
        ("session", "VARCHAR", "md5(i::VARCHAR)[:28]"),
        ("event", "VARCHAR", one_of(3, KINDS)),
        ("country", "VARCHAR", one_of(4, COUNTRIES)),
        ("path", "VARCHAR", f"'/' || {one_of(5, SECTIONS)} || '/item-' || skewed(i, 6, 50000)"),
        ("amount", "DOUBLE", "CASE WHEN pick(i, 7, 10) > 0 THEN skewed(i, 8, 50000) / 100 END"),
        ("duration_ms", "BIGINT", "5 + skewed(i, 9, 3000)"),
        ("ok", "BOOLEAN", "pick(i, 10, 20) > 0"),
    ),
)

SQL = {name: sql for name, _, sql in EVENTS.columns}
BROWSER = "'Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/' || (100 + skewed(i, 11, 40))"

REQUESTS = Dataset(
    "requests",
    (
        ("remote_host", "VARCHAR", "'10.1.' || skewed(i, 1, 256) || '.' || pick(i, 2, 256)"),
        ("time", "TIMESTAMPTZ", "to_timestamp(1767225600 + i // 25)"),
        ("path", "VARCHAR", SQL["path"]),
        ("status", "BIGINT", one_of(3, "200 304 404 500")),
        ("bytes", "BIGINT", "skewed(i, 4, 900000)"),
        (
            "referer",
            "VARCHAR",
            f"CASE WHEN i % 3 > 0 THEN 'https://example.com/' || {SQL['event']} END",
        ),
        ("user_agent", "VARCHAR", BROWSER),
    ),
)
READINGS = Dataset(
    "readings",
    (
        ("id", "BIGINT", SQL["id"]),
        ("sensor", "INTEGER", "skewed(i, 1, 5000)"),
        ("reading", "DOUBLE", "pick(i, 2, 100000) / 100"),
        ("session", "VARCHAR", SQL["session"]),
    ),
)
WORDS = Dataset(
    "words", tuple(it for it in EVENTS.columns if it[0] in ("id", "ts", "session", "path"))
)
LINES = Dataset("lines", (("body", "VARCHAR", f"concat_ws(' ', {', '.join(SQL.values())})"),))
TENANTS = Dataset("tenants", (*EVENTS.columns, ("tenant", "BIGINT", "pick(i, 11, 5000)")))

LAYOUT = (f"--binary-layout={Path(__file__).with_name('readings.layout')}",)
PATTERN = (r"--text-pattern=^(?<id>\d+) (?<ts>\S+) (?<session>\S+) (?<path>.*)",)

CASES = (
    Case("NDJSON to Parquet", EVENTS, "ndjson", "parquet"),
    Case("CSV to Parquet", EVENTS, "csv", "parquet"),
    Case("Parquet to NDJSON", EVENTS, "parquet", "ndjson"),
    Case("Parquet to gzipped NDJSON", EVENTS, "parquet", "ndjson.gz"),
    Case("Parser: Avro to Parquet", EVENTS, "avro", "parquet", peers=()),
    Case("Parser: XML to Parquet", EVENTS, "xml", "parquet", peers=()),
    Case("Parser: access log to Parquet", REQUESTS, "log", "parquet", peers=()),
    Case("Parser: pairs to Parquet", EVENTS, "kv", "parquet", peers=()),
    Case("Parser: text to Parquet", LINES, "txt", "parquet", peers=()),
    Case("Parser: text by a pattern to Parquet", WORDS, "txt", "parquet", peers=(), flags=PATTERN),
    Case("Parser: binary to Parquet", READINGS, "bin", "parquet", peers=(), flags=LAYOUT),
    Case(
        "5,000 partitions in 256 MiB: NDJSON to Parquet",
        TENANTS,
        "ndjson",
        "parquet",
        scale=4.5,
        peers=("DuckDB", "Polars"),
        flags=("--memory=256MiB",),
        partition_by="tenant",
    ),
    Case("Pipe: NDJSON to NDJSON", EVENTS, "ndjson", "ndjson", peers=(), piped=True),
    Case("Start-up: small NDJSON to Parquet", EVENTS, "ndjson", "parquet", fixed_rows=48),
    Case("Memory: large NDJSON to Parquet", EVENTS, "ndjson", "parquet", scale=10, peers=()),
)
