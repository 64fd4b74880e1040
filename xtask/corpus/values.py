"""Decides whether a value of our JSON output means what an oracle read."""

import base64
import datetime as dt
import math
import re
import struct
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

ISO_TIME = re.compile(r"([+-]?\d{4,})(-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|\+00:00)?")
NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
SECONDS_IN_400_YEARS = 146_097 * 86_400


@dataclass(frozen=True)
class Instant:
    """A timestamp of any year and precision, which `datetime` cannot hold."""

    nanos: int
    zoned: bool

    @staticmethod
    def parse(text: str) -> "Instant | None":
        if not (match := ISO_TIME.fullmatch(text)):
            return None
        cycles, year = divmod(int(match[1]) - 2000, 400)
        moment = dt.datetime.fromisoformat(f"{2000 + year}{match[2]}Z")
        seconds = int(moment.timestamp()) + cycles * SECONDS_IN_400_YEARS
        return Instant(seconds * 10**9 + int((match[3] or "").ljust(9, "0")), bool(match[4]))


@dataclass(frozen=True)
class Float:
    """A float of the width that `struct` calls `code`."""

    value: float
    code: str

    def is_written(self, found: Any) -> bool:
        if not math.isfinite(self.value):
            return bool(found == NOT_FINITE[str(self.value)])
        packed = struct.pack(self.code, self.value)
        return isinstance(found, Decimal) and struct.pack(self.code, float(found)) == packed


def same(expected: Any, found: Any) -> bool:
    """`found` is parsed JSON whose numbers are all `Decimal`."""
    match expected:
        case None | bool():
            return found is expected
        case int() | Decimal():
            return isinstance(found, Decimal) and found == expected
        case Float():
            return expected.is_written(found)
        case Instant():
            return isinstance(found, str) and Instant.parse(found) == expected
        case dt.datetime():
            return same(Instant.parse(expected.isoformat()), found)
        case dt.date():
            return bool(found == expected.isoformat())
        case dt.time():
            return isinstance(found, str) and dt.time.fromisoformat(found) == expected
        case dt.timedelta():
            # fastavro counts a month as 30 days.
            days = int(30 * found["months"] + found["days"])
            return dt.timedelta(days, milliseconds=int(found["milliseconds"])) == expected
        case bytes():
            return bool(found == base64.b64encode(expected).decode())
        case str() | UUID():
            return bool(found == str(expected))
        case list():
            fits = isinstance(found, list) and len(found) == len(expected)
            return fits and all(map(same, expected, found))
        case dict():
            fits = isinstance(found, dict) and list(found) == list(expected)
            return fits and all(same(value, found[key]) for key, value in expected.items())
    raise TypeError(f"no rule compares {expected!r}")
