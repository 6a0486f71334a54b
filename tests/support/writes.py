"""Rows to write, and checks of what a write leaves."""

from collections import Counter
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import laketile
from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.checks import read_with_delta_rs
from tests.support.cli import contents
from tests.support.spark_checks import forget, name_of

VORDER_MARK_BYTES = len("laketile.vorder" + "true") + 8
SMALL_ROW_GROUPS = {"spark.sql.parquet.native.writer.maxRowGroupRowCount": 100}


def orders(rows=600, seed=0):
    """Each seed has ids of its own."""
    return tables.orders(1, rows, seed)[0]


def day(number):
    return date.fromordinal(date(1970, 1, 1).toordinal() + number)


def sales(rows=20_000, seed=0):
    """In random order, with columns that follow from others, as V-Order likes them."""
    rng = np.random.default_rng(seed)
    store, product = rng.integers(0, 40, rows), rng.integers(0, 30, rows)
    return pa.table(
        {
            "id": rng.permutation(rows) + seed * rows,
            "store": store,
            "city": pa.array([f"city {number // 4}" for number in store]),
            "product": product,
            "price": pa.array(product * 1.25, mask=product == 3),
            "online": store % 2 == 0,
        }
    )


def vordered(table):
    return [file.get("tags", {}).get("LAKETILE_VORDER") == "true" for file in live_files(table)]


def last_action(table, kind):
    return next(each[kind] for actions in commits(table)[::-1] for each in actions if kind in each)


def counted(rows):
    return Counter(tuple(row.values()) for row in rows.to_pylist())


def assert_peers_read(spark, table, rows, delta_rs=True):
    """DuckDB is given the log's files, and takes partition values from their folders."""
    names, expected = rows.column_names, counted(rows)
    forget(spark)
    assert Counter(map(tuple, spark.table(name_of(table)).select(*names).collect())) == expected
    query = f"SELECT {', '.join(names)} FROM read_parquet($1, union_by_name=true)"
    paths = [str(path) for path in tables.live_paths(table)]
    assert Counter(duckdb.execute(query, [paths]).fetchall() if paths else []) == expected
    assert counted(laketile.read(table, columns=names).toArrow()) == expected
    if delta_rs:
        assert counted(read_with_delta_rs(table).select(names)) == expected


def refused(table, *arguments, **keywords):
    """The error of a write that must fail and leave no trace."""
    before, existed = contents(table), table.exists()
    with pytest.raises(laketile.LaketileError) as raised:
        laketile.write(table, *arguments, **keywords)
    assert (contents(table), table.exists()) == (before, existed)
    return str(raised.value)
