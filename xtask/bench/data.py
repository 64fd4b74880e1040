"""Makes inputs and checks outputs, with DuckDB.

data.py generate CASE ROWS PATH
data.py checksum CASE FORMAT PATH...
"""

import sys
from pathlib import Path

import duckdb
import sources
from cases import CASES, Case
from peers import DUCKDB_OPTIONS, connect_duckdb, quoted

MACROS = """
    CREATE MACRO pick(i, salt, n) AS (hash(hash(i) // 64 + salt) % n)::BIGINT;
    CREATE MACRO skewed(i, salt, n) AS floor(n * pow(pick(i, salt, 1000000) / 1e6, 3))::BIGINT;
    SET TimeZone = 'UTC';
"""


def twin(path: Path | str) -> Path:
    """The same rows in Parquet, beside an input that DuckDB can neither write nor read."""
    return Path(f"{path}.parquet")


def generate(db: duckdb.DuckDBPyConnection, case: Case, rows: int, path: Path) -> None:
    columns = ", ".join(f"({sql})::{kind} AS {name}" for name, kind, sql in case.dataset.columns)
    copy = f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO"
    partial = path.with_name(f"partial-{path.name}")
    if options := DUCKDB_OPTIONS.get(case.source):
        if case.source != "parquet":
            options += ", TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%gZ'"
        db.sql(f"{copy} {quoted(partial)} ({options})")
    else:
        db.sql(f"{copy} {quoted(twin(path))}")
        sources.write(db, case, twin(path), partial)
    partial.rename(path)


def checksum(db: duckdb.DuckDBPyConnection, case: Case, extension: str, paths: list[str]) -> str:
    """The row count and a sum over all values, whatever their order and their stored types."""
    if extension not in DUCKDB_OPTIONS:
        extension, paths = "parquet", [str(twin(path)) for path in paths]
    files = f"[{', '.join(map(quoted, paths))}]"
    types = {name: kind for name, kind, _ in case.dataset.columns}
    table = {
        "parquet": f"read_parquet({files})",
        "csv": f"read_csv({files}, header = true, columns = {types})",
        "ndjson": f"read_ndjson({files}, columns = {types})",
    }[extension.removesuffix(".gz")]
    values = ", ".join(f'"{name}"::{kind}' for name, kind in types.items())
    return str(db.execute(f"SELECT count(*), sum(hash({values})) FROM {table}").fetchone())


def main() -> None:
    action, name, argument, *paths = sys.argv[1:]
    case = next(case for case in CASES if case.name == name)
    db = connect_duckdb()
    db.sql(MACROS)
    if action == "generate":
        generate(db, case, int(argument), Path(paths[0]))
    else:
        print(checksum(db, case, argument, paths))


if __name__ == "__main__":
    main()
