"""The records that each kind of file holds, according to another reader."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from values import Float, Instant

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
FLOAT_CODES = {16: "e", 32: "f", 64: "d"}
Pairs = list[tuple[str, Any]]


@dataclass
class Answer:
    records: list[Any]
    flags: list[str] = field(default_factory=list)
    note: str = ""
    """Where the answer departs from the corpus, and why."""


def parse_json(text: str) -> Any:
    """Keeps every digit. The last value of a repeated key keeps it, and the others get numbers."""

    def numbered(pairs: Pairs) -> dict[str, Any]:
        result, last = dict(pairs), {key: at for at, (key, _) in enumerate(pairs)}
        uses: Counter[str] = Counter()
        for at, (key, value) in enumerate(pairs):
            if at != last[key]:
                uses[key] += 1
                result[f"{key}_{uses[key] + 1}"] = value
        return result

    return json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=numbered)


def from_json(path: Path) -> Answer:
    whole = parse_json(path.read_bytes().decode())
    values = whole if isinstance(whole, list) else [whole]
    return Answer([value if isinstance(value, dict) else {"value": value} for value in values])


def from_csv(path: Path) -> Answer:
    text, note = path.with_suffix(".expected.json").read_text(encoding="utf-8"), ""
    if r"\r\n" in text and b"\r" not in path.read_bytes():
        text = text.replace(r"\r\n", r"\n")
        note = "its expected values hold CR LF but the file holds no CR, so LF is expected"
    records = json.loads(text)
    return Answer(records, [f"--type={name}=string" for name in records[0]], note)


def from_parquet(path: Path) -> Answer:
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    names, rows = table.column_names, range(table.num_rows)
    records = [{name: of_arrow(table[name][row]) for name in names} for row in rows]
    if path.name == "int96_from_spark.parquet":
        records[5]["a"] = Instant.parse("290000-12-30T23:00:00")
        note = (
            "PyArrow overflows on record 6, so the time that parquet-testing documents is expected"
        )
        return Answer(records, note=note)
    return Answer(records)


def of_arrow(scalar: Any) -> Any:
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_timestamp(kind):
        return Instant(scalar.value * NANOS[kind.unit], kind.tz is not None)
    if pa.types.is_floating(kind):
        return Float(float(scalar.as_py()), FLOAT_CODES[kind.bit_width])
    if pa.types.is_map(kind):
        return {str(pair[0].as_py()): of_arrow(pair[1]) for pair in scalar.values}
    if pa.types.is_list(kind):
        return [of_arrow(item) for item in scalar.values]
    if pa.types.is_struct(kind):
        return {name: of_arrow(part) for name, part in scalar.items()}
    return scalar.as_py()


def from_avro(path: Path) -> Answer:
    # fastavro gives these as bare numbers.
    meanings: dict[str, Callable[..., Any]] = {
        "long-timestamp-nanos": lambda nanos, *_: Instant(nanos, zoned=True),
        "long-local-timestamp-nanos": lambda nanos, *_: Instant(nanos, zoned=False),
    }
    fastavro.read.LOGICAL_READERS.update(meanings)
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        return Answer([of_avro(record, reader.writer_schema) for record in reader])


def of_avro(value: Any, schema: Any) -> Any:
    if value is None:
        return None
    match schema:
        case "float" | "double":
            return Float(value, schema[0])
        case [only, "null"] | ["null", only] | {"type": "float" | "double" as only}:
            return of_avro(value, only)
        case {"type": "record", "fields": fields}:
            return {it["name"]: of_avro(value[it["name"]], it["type"]) for it in fields}
        case {"type": "array", "items": items}:
            return [of_avro(item, items) for item in value]
        case {"type": "map", "values": values}:
            return {key: of_avro(item, values) for key, item in value.items()}
    return value


ORACLES = {"avro": from_avro, "csv": from_csv, "json": from_json, "parquet": from_parquet}
"""By folder, which is also the extension of its files."""
