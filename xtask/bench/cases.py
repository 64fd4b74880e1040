"""What the benchmark measures. A new row is one more entry in `CASES`."""

from dataclasses import dataclass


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

CASES = (
    Case("NDJSON to Parquet", EVENTS, "ndjson", "parquet"),
    Case("CSV to Parquet", EVENTS, "csv", "parquet"),
    Case("Parquet to NDJSON", EVENTS, "parquet", "ndjson"),
    Case("Parquet to gzipped NDJSON", EVENTS, "parquet", "ndjson.gz"),
    Case("Start-up: small NDJSON to Parquet", EVENTS, "ndjson", "parquet", fixed_rows=48),
    Case("Memory: large NDJSON to Parquet", EVENTS, "ndjson", "parquet", scale=10, peers=()),
)
