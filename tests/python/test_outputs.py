"""Other people's readers get every value back from CSV, Avro and string_body output."""

import csv
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from binary import run
from queries import printed_query, sql

TEXTS = ["plain", "", 'a "b", c', "two\r\nlines", " é;\t|", "=1+1", None]
MOMENT = datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC)
VALUES: dict[str, tuple[pa.DataType, object]] = {
    "flag": (pa.bool_(), True),
    "tiny": (pa.int8(), -128),
    "long": (pa.int64(), -(2**63)),
    "unsigned": (pa.uint64(), 2**64 - 1),
    "single": (pa.float32(), 0.1),
    "double": (pa.float64(), float("-inf")),
    "money": (pa.decimal128(38, 2), Decimal("-" + "9" * 36 + ".01")),
    "wide": (pa.decimal256(60, 1), Decimal("1" * 59 + ".5")),
    "blob": (pa.binary(), b"\0\xff"),
    "fixed": (pa.binary(2), b"ab"),
    "day": (pa.date32(), date(1, 1, 1)),
    "clock": (pa.time64("us"), time(23, 59, 59, 1)),
    "instant": (pa.timestamp("us", "UTC"), MOMENT),
    "local": (pa.timestamp("us"), MOMENT.replace(tzinfo=None)),
    "lists": (pa.list_(pa.list_(pa.string())), [TEXTS, [], None]),
    "record": (
        pa.struct([("inner", pa.struct([("n", pa.int32())]))]),
        {"inner": {"n": 1}},
    ),
    "pairs": (pa.map_(pa.string(), pa.int64()), [("a", 1), ("", None)]),
}


def write(table: pa.Table, folder: Path, name: str, *flags: str) -> str:
    """Converts the table to the file `name`, and gives the query that the run prints."""
    pq.write_table(table, folder / "in.parquet")
    return printed_query(folder / "in.parquet", folder / name, *flags)


def read_avro(path: Path) -> tuple[Any, list[Any]]:
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        return reader, list(reader)


@pytest.mark.parametrize(
    ("flag", "codec"),
    [
        ("none", "null"),
        ("snappy", "snappy"),
        ("gzip", "deflate"),
        ("zstd", "zstandard"),
    ],
)
def test_fastavro_reads_every_type(tmp_path: Path, flag: str, codec: str) -> None:
    columns = {
        name: pa.array([it, None] * 2000, kind) for name, (kind, it) in VALUES.items()
    }
    table = pa.table({"id": range(4000), **columns})
    write(table, tmp_path, "out.avro", "--compression", flag)
    reader, rows = read_avro(tmp_path / "out.avro")
    assert reader.codec == codec
    assert rows == table.to_pylist(maps_as_pydicts="strict")


def test_avro_fields_carry_names_and_the_json_mark(tmp_path: Path) -> None:
    (tmp_path / "in.ndjson").write_text('{"a b":1}\n{"a b":"x"}\n')
    run("run", tmp_path / "in.ndjson", tmp_path / "out.avro")
    reader, rows = read_avro(tmp_path / "out.avro")
    [field] = reader.writer_schema["fields"]
    assert reader.codec == "snappy"
    assert (field["bucketline:name"], field["bucketline:json"]) == ("a b", True)
    assert rows == [{"a_b": "1"}, {"a_b": '"x"'}]


def test_csv_text_is_exact(tmp_path: Path) -> None:
    query = write(
        pa.table({"id": range(len(TEXTS)), "text": TEXTS}), tmp_path, "out.csv"
    )
    assert sql(query).fetchall() == list(enumerate(TEXTS))
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [
            it or "" for it in TEXTS
        ]


def test_the_printed_query_reads_bodies(tmp_path: Path) -> None:
    bodies = ['a,"b', "", "007\t|"]
    query = write(pa.table({"body": bodies}), tmp_path, "out.txt.gz")
    assert sql(query).fetchall() == [(body,) for body in bodies]


def test_the_parts_of_a_run_share_one_schema_that_warehouses_load(
    tmp_path: Path,
) -> None:
    fine = "2025-01-01T00:00:00.123456789Z"
    source = tmp_path / "notes.ndjson"
    source.write_text(
        f'{{"memo":null,"tags":["a"],"at":"{fine}","seen":"2025-01-01T00:00:00Z","never":null}}\n'
        '{"at":null,"tags":[],"memo":"hi"}\n'
    )
    run("run", source, tmp_path / "out", "--to", "parquet", "--roll-records", 1)
    first, second = map(pq.ParquetFile, sorted(tmp_path.glob("out/notes/*/*.parquet")))
    assert first.schema.equals(second.schema)
    assert [
        (leaf.path, str(leaf.logical_type).split(",")[:2]) for leaf in first.schema
    ] == [
        ("memo", ["String"]),
        ("tags.list.element", ["String"]),
        ("at", ["String"]),
        ("seen", ["Timestamp(isAdjustedToUTC=true", " timeUnit=microseconds"]),
        ("never", ["String"]),
    ]
    assert first.read()["at"].to_pylist() == [fine]
