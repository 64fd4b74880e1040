"""The query that a run prints, and DuckDB to answer it."""

import re

import duckdb
from binary import run


def printed_query(*arguments: object) -> str:
    """Starts `run` with these arguments, and gives the one query that it prints."""
    log = run("run", *arguments).stderr
    [query] = re.findall("read it with DuckDB: (.*);", log)
    return str(query)


def sql(query: str) -> duckdb.DuckDBPyRelation:
    """The answer of a DuckDB that downloads no extension."""
    return duckdb.connect(config={"autoinstall_known_extensions": False}).sql(query)
