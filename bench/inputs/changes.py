"""Changes of 1% of lineitem, and the tables that DuckDB makes of them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from bench.inputs.store import Rng, cached_table, commit_at_once, with_plain_strings
from bench.job import Change, Delete, Merge, Update, live_paths

_ONE_PERCENT = "l_partkey <= 2000"
_MERGE_KEYS = ("l_orderkey", "l_linenumber")


def changes_and_results(table: Path) -> Iterator[tuple[Change, Path]]:
    def made(name: str, query: str) -> Path:
        return cached_table(f"{table.name}-{name}", partial(_rows, table, query), commit_at_once)

    others = f"FROM t WHERE NOT {_ONE_PERCENT}"
    yield Delete(_ONE_PERCENT), made("deleted", others)

    update = Update("l_quantity", "l_quantity + 1", _ONE_PERCENT)
    updated = f"SELECT * REPLACE (({update.value})::DECIMAL(15,2) AS {update.column}) FROM t"
    yield update, made("updated", f"{updated} WHERE {_ONE_PERCENT} UNION ALL {others}")

    # Half of its rows match, and the others have keys that are new.
    new_key = "if(l_partkey <= 1000, l_orderkey, -l_orderkey) AS l_orderkey"
    source = f"SELECT * REPLACE ({new_key}) FROM ({updated}) WHERE {_ONE_PERCENT}"
    (file,) = live_paths(made("source", source))
    yield (
        Merge(file, _MERGE_KEYS),
        made("merged", f"{source} UNION ALL FROM t WHERE l_partkey > 1000"),
    )


def _rows(table: Path, query: str, _rng: Rng) -> Iterator[pa.Table]:
    with duckdb.connect() as connection:
        connection.read_parquet([str(path) for path in live_paths(table)]).create_view("t")
        yield with_plain_strings(pa.table(connection.sql(query)))
