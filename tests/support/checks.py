"""Checks of a rewritten table that rest on other programs' readers."""

import json
import math
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from peers.delta_log import commits, data_path, live_files
from tests.support.tables import live_paths


def row_texts(pieces):
    """Rows as text, in which NaN equals NaN and -0.0 differs from 0.0."""
    return [repr(row) for piece in pieces for row in piece.to_pylist()]


def assert_same_rows(actual, expected):
    assert Counter(row_texts(actual)) == Counter(row_texts(expected))


def read_with_delta_rs(table, filters=None, version=None):
    return DeltaTable(table, version).to_pyarrow_table(filters=filters, engine="datafusion")


def assert_delta_rs_reads(table, pieces):
    """The rows of `pieces`, in full and through a filter on each end of their first column."""
    rows = pa.concat_tables(pieces)
    assert_same_rows([read_with_delta_rs(table).select(rows.column_names)], [rows])
    name = rows.column_names[0]
    for value in pc.min_max(rows[name]).as_py().values():
        found = read_with_delta_rs(table, [(name, "=", value)]).select(rows.column_names)
        assert_same_rows([found], [rows.filter(pc.field(name) == value)])


def unlogged_files(table):
    """Data files that no commit has ever named."""
    adds = (action["add"] for actions in commits(table) for action in actions if "add" in action)
    on_disk = {path for path in table.rglob("*.parquet") if "_delta_log" not in path.parts}
    return on_disk - {data_path(table, add) for add in adds}


def checksum(table):
    """DuckDB's count and hash of the rows, in any order."""
    query = "SELECT count(*), sum(hash(*COLUMNS(*))) FROM read_parquet($1, hive_partitioning=0)"
    return duckdb.execute(query, [[str(path) for path in live_paths(table)]]).fetchall()[0]


def bounds(table, column):
    """The logged minimum and maximum of each live file."""
    stats = [file["stats"] for file in live_files(table)]
    return [(each["minValues"][column], each["maxValues"][column]) for each in stats]


def assert_statistics_hold(table):
    """Of the files that the last commit added, in the log and in their footers."""
    for file in (action["add"] for action in commits(table)[-1] if "add" in action):
        stats = json.loads(file["stats"], parse_float=Decimal, parse_constant=_not_json)
        path = data_path(table, file)
        parquet = pq.ParquetFile(path)
        rows = parquet.read()
        assert (stats["numRecords"], file["size"]) == (rows.num_rows, path.stat().st_size)
        for names, column in _leaves(rows.to_struct_array().combine_chunks(), ()):
            _check_logged(stats, names, column)
        _check_footer(parquet)


def _not_json(constant):
    raise AssertionError(f"the statistics hold {constant}, which is not JSON")


def _leaves(column, names):
    if not pa.types.is_struct(column.type):
        yield names, column
        return
    for field, child in zip(column.type, column.flatten(), strict=True):
        yield from _leaves(child, (*names, field.name))


def _at(tree, names):
    for name in names:
        tree = (tree or {}).get(name)
    return tree


def _check_logged(stats, names, column):
    kind = column.type
    low, high, nulls = (_at(stats[part], names) for part in ("minValues", "maxValues", "nullCount"))
    if nulls is None:  # Past the columns that the table keeps statistics for.
        assert (low, high) == (None, None)
        return
    assert nulls == column.null_count
    values = column.drop_null().to_pylist()
    unbounded = pa.types.is_nested(kind) or kind in (pa.bool_(), pa.binary())
    if unbounded or not values or not all(map(_is_finite, values)):
        assert (low, high) == (None, None)
    elif kind == pa.string():
        assert low is None or low <= min(values) <= max(values) <= high
        assert max(map(len, values)) > 32 or (low, high) == (min(values), max(values))
    elif pa.types.is_timestamp(kind):
        assert timedelta(0) <= min(values) - datetime.fromisoformat(low) < timedelta(milliseconds=1)
        assert timedelta(0) <= datetime.fromisoformat(high) - max(values) < timedelta(0, 0, 1000)
    else:
        parse = date.fromisoformat if kind == pa.date32() else type(values[0])
        assert (parse(low), parse(high)) == (min(values), max(values))


def _is_finite(value):
    return not isinstance(value, float) or math.isfinite(value)


def _leaf_values(column):
    """The values of each Parquet column under `column`, without nulls."""
    if pa.types.is_struct(column.type):
        return [values for child in column.flatten() for values in _leaf_values(child)]
    if pa.types.is_map(column.type):
        entry = pa.struct([column.type.key_field, column.type.item_field])
        return _leaf_values(column.view(pa.list_(entry)).flatten())
    if pa.types.is_list(column.type):
        return _leaf_values(column.flatten())
    return [column.drop_null().to_pylist()]


def _check_footer(parquet):
    for index in range(parquet.num_row_groups):
        rows = parquet.read_row_group(index).to_struct_array().combine_chunks()
        for leaf, values in enumerate(_leaf_values(rows)):
            stats = parquet.metadata.row_group(index).column(leaf).statistics
            assert stats.num_values == len(values)
            if stats.has_min_max:
                assert all(stats.min <= value <= stats.max for value in values)
