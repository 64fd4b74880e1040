"""Makes inputs and checks outputs, with DuckDB.

data.py generate CASE ROWS SEED PATH
data.py checksum CASE FORMAT PATH...
data.py count CASE FORMAT PATH...
"""

import sys
from pathlib import Path

import duckdb
import sources
from cases import Case, named
from datasets import FLIGHTS
from peers import DUCKDB_OPTIONS, connect_duckdb, pattern, quoted

MACROS = """
    CREATE MACRO pick(i, salt, n) AS (hash(hash(i) // 64 + salt + 1000 * {seed}) % n)::BIGINT;
    CREATE MACRO skewed(i, salt, n) AS floor(n * pow(pick(i, salt, 1000000) / 1e6, 3))::BIGINT;
"""


def twin(path: Path | str) -> Path:
    """The same rows in Parquet, beside an input that DuckDB can neither write nor read."""
    return Path(f"{path}.parquet")


def generate(db: duckdb.DuckDBPyConnection, case: Case, rows: int, path: Path) -> None:
    columns = ", ".join(
        f"({sql})::{kind} AS {name}" for name, kind, sql in case.dataset.columns
    )
    copy = f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO"
    partial = path.with_name(f"partial-{path.name}")
    if case.dataset == FLIGHTS:
        sources.write_flights(rows, partial)
    elif (options := DUCKDB_OPTIONS.get(case.source)) and not case.dataset.shuffled:
        if case.source != "parquet":
            options += ", TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%gZ'"
        db.sql(f"{copy} {quoted(partial)} ({options})")
    else:
        db.sql(f"{copy} {quoted(twin(path))}")
        sources.write(db, case, twin(path), partial)
    if case.files > 1:
        partial = sources.divide(partial, case.files)
    partial.rename(path)


def checksum(
    db: duckdb.DuckDBPyConnection, case: Case, extension: str, paths: list[str]
) -> str:
    """The row count and a sum over all values, whatever their order and their stored types."""
    if extension not in DUCKDB_OPTIONS:
        extension, paths = "parquet", [str(twin(path)) for path in paths]
    files = f"[{', '.join(quoted(pattern(Path(path))) for path in paths)}]"
    types = {name: kind for name, kind, _ in case.dataset.columns}
    table = {
        "parquet": f"read_parquet({files})",
        "csv": f"read_csv({files}, header = true, nullstr = {quoted(case.dataset.null)}, columns = {types})",
        "ndjson": f"read_ndjson({files}, columns = {types})",
    }[extension.removesuffix(".gz")]
    values = ", ".join(f'"{name}"::{kind}' for name, kind in types.items())
    sums = db.execute(f"SELECT count(*), sum(hash({values})) FROM {table}").fetchall()[
        0
    ]
    return " ".join(map(str, sums))


def count(extension: str, paths: list[str]) -> tuple[int, int]:
    """The rows that Polars and PyArrow get when they read every value."""
    import polars
    import pyarrow.json
    import pyarrow.parquet

    if extension == "parquet":
        return len(polars.read_parquet(paths)), len(pyarrow.parquet.read_table(paths))
    return len(polars.read_ndjson(paths)), sum(
        len(pyarrow.json.read_json(it)) for it in paths
    )


def main() -> None:
    action, name, argument, *paths = sys.argv[1:]
    case = named(name)
    db = connect_duckdb()
    db.sql("SET TimeZone = 'UTC'")
    if action == "generate":
        seed, path = paths
        db.sql(MACROS.format(seed=int(seed)))
        generate(db, case, int(argument), Path(path))
    elif action == "count":
        print(*count(argument, paths))
    else:
        print(checksum(db, case, argument, paths))


if __name__ == "__main__":
    main()
