"""DuckDB, Polars and PyArrow read partitioned output back with its values and its types."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from queries import printed_query, sql

Rows = list[dict[str, Any]]

ZIPS = ["00412", "12", "", None, "r&d/eu", "..", "NULL", "a b+c%41", "é=:'"]
ROWS: Rows = [
    {"id": i, "zip": text, "n": [7, -8, None][i % 3], "ts": f"2025-03-01T{15 + i}:30:00-05:00"}
    for i, text in enumerate(ZIPS)
]
KEYS = "zip,n,dt=day(ts),hr=hour(ts)"


def expected() -> Rows:
    times = [datetime.fromisoformat(row["ts"]).astimezone(UTC) for row in ROWS]
    return [
        {"id": row["id"], "zip": row["zip"], "n": row["n"], "dt": time.date(), "hr": time.hour}
        for row, time in zip(ROWS, times, strict=True)
    ]


def write(source: Path, *flags: str) -> str:
    """Writes to `out` beside the source, and gives the query that the run prints."""
    return printed_query(source, source.parent / "out", *flags)


def ndjson(folder: Path, rows: Rows) -> Path:
    path = folder / "events.ndjson"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def select(columns: str, query: str) -> Rows:
    rows: Rows = sql(query).order("id").project(columns).to_arrow_table().to_pylist()
    return rows


@pytest.mark.parametrize("has_state", [False, True])
def test_the_printed_query_follows_moved_objects(tmp_path: Path, has_state: bool) -> None:
    flags = ["--to", "parquet", "--after-write", f"mv {tmp_path}/moved/"]
    flags += ["--state", str(tmp_path / "state")] * has_state
    found = sql(write(ndjson(tmp_path, ROWS), *flags)).project("id").fetchall()
    assert found == [(row["id"],) for row in ROWS]


def test_the_printed_query_follows_one_moved_file(tmp_path: Path) -> None:
    moving = ["--after-write", f"mv {tmp_path}/moved/"]
    query = printed_query(ndjson(tmp_path, ROWS), tmp_path / "all.parquet", *moving)
    assert len(sql(query).fetchall()) == len(ROWS)


def test_the_printed_query_keeps_the_types_of_moved_folders(tmp_path: Path) -> None:
    flags = ["--to", "parquet", "--partition-by", KEYS, "--after-write", f"mv {tmp_path}/moved/"]
    assert select("id, zip, n, dt, hr", write(ndjson(tmp_path, ROWS), *flags)) == expected()


@pytest.mark.parametrize("roll", [(), ("--roll-records", "2")])
def test_the_printed_query_reads_no_other_run(tmp_path: Path, roll: tuple[str, ...]) -> None:
    source = ndjson(tmp_path, ROWS)
    queries = [write(source, "--run-id", run, *roll) for run in ("day10", "day1")]
    assert len(sql(queries[1]).fetchall()) == len(ROWS)


@pytest.mark.parametrize("to", ["parquet", "ndjson", "csv"])
def test_the_printed_query(tmp_path: Path, to: str) -> None:
    query = write(ndjson(tmp_path, ROWS), "--to", to, "--partition-by", KEYS)
    assert select("id, zip, n, dt, hr", query) == expected()


def test_the_query_keeps_stored_types(tmp_path: Path) -> None:
    table = pa.table(
        {
            "id": [1],
            "tiny": pa.array([-3], pa.int8()),
            "big": pa.array([2**64 - 1], pa.uint64()),
            "ok": [True],
            "ratio": [0.1],
            "price": pa.array([Decimal("1.50")], pa.decimal128(12, 2)),
            "day": [date(2025, 3, 1)],
            "moment": pa.array([datetime(2025, 3, 1, 10, 0, 0, 5, UTC)], pa.timestamp("us", "UTC")),
        }
    )
    pq.write_table(table, tmp_path / "t.parquet")
    keys = ",".join(table.column_names[1:])
    query = write(tmp_path / "t.parquet", "--to", "parquet", "--partition-by", keys)
    assert select("*", query) == table.to_pylist()


def test_the_query_leaves_mixed_values_to_the_files(tmp_path: Path) -> None:
    rows: Rows = [{"id": 1, "k": 1}, {"id": 2, "k": "1"}]
    query = write(ndjson(tmp_path, rows), "--partition-by", "k")
    assert [json.loads(row["k"]) for row in select("k", query)] == [1, "1"]


def test_the_query_of_the_flat_layout(tmp_path: Path) -> None:
    query = write(ndjson(tmp_path, ROWS), "--layout", "flat", "--roll-records", "4")
    assert [row["zip"] for row in select("zip", query)] == ZIPS


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    write(ndjson(tmp_path, ROWS), "--to", "parquet", "--partition-by", KEYS)
    return tmp_path / "out" / "events"


def test_polars(folder: Path) -> None:
    keys = pl.Schema({"zip": pl.String, "n": pl.Int64, "dt": pl.Date, "hr": pl.Int64})
    rows = pl.scan_parquet(f"{folder}/**/*.parquet", hive_partitioning=True, hive_schema=keys)
    assert rows.drop("ts").sort("id").collect().to_dicts() == expected()


def test_pyarrow(folder: Path) -> None:
    keys = pa.schema({"zip": pa.string(), "n": pa.int64(), "dt": pa.date32(), "hr": pa.int64()})
    rows = ds.dataset(folder, partitioning=ds.partitioning(keys, flavor="hive")).to_table()
    assert rows.drop_columns("ts").sort_by("id").to_pylist() == expected()
