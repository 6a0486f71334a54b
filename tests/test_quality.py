"""`laketile quality`, against a count of the files that each value is found in."""

import itertools
import json
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peers import log_writer
from tests.support import logs, tables
from tests.support.cli import COMPLEX_KEYS, cluster_by, optimize, output, quality, refusal

MEASURES = ["avg_coverage_pct", "avg_depth", "max_depth", "overlap_ratio", "skipping_effectiveness"]
# The same whole numbers, as values of each type.
SPELLINGS = {
    "number": (pa.int64(), lambda n: n - 2**63),
    "day": (pa.date32(), lambda n: str(date(2026, 12, 20) + timedelta(n))),
    "price": (pa.decimal128(9, 2), lambda n: f"0.{n:02}"),
    "wide": (pa.decimal128(30, 2), lambda n: f"0.{n:02}"),
    "text": (pa.string(), lambda n: "item-" + chr(ord("A") + n)),
}
RANGES = st.tuples(st.integers(0, 40), st.integers(0, 40)).map(sorted)


def brute_force(files):
    """A file is the values between its bounds, "unknown" or "nulls"."""
    bounded = [set(range(file[0], file[1] + 1)) for file in files if isinstance(file, list)]
    if not bounded:
        return dict.fromkeys(MEASURES)
    values, unknown = set().union(*bounded), files.count("unknown")
    depths = [unknown + sum(value in file for file in bounded) for value in values]
    pairs = list(itertools.combinations(bounded + [values] * unknown, 2))
    depth, span = sum(depths) / len(depths), max(values) - min(values) + 1
    return {
        "avg_coverage_pct": 100 * sum(map(len, bounded)) / len(bounded) / span,
        "avg_depth": depth,
        "max_depth": max(depths),
        "overlap_ratio": sum(bool(a & b) for a, b in pairs)
        / max(1, len(files) ** 2 - len(files))
        * 2,
        "skipping_effectiveness": 1 - (depth - 1) / max(1, len(files) - 1),
    }


@given(st.lists(RANGES | RANGES | st.sampled_from(["unknown", "nulls"]), max_size=12))
def test_it_matches_a_brute_force_count(files):
    def action(number, file):
        stats = {"numRecords": 5, "nullCount": dict.fromkeys(SPELLINGS, 5 * (file == "nulls"))}
        for side, end in zip(("minValues", "maxValues"), file, strict=False):
            if isinstance(file, list):
                stats[side] = {name: spell(end) for name, (_, spell) in SPELLINGS.items()}
        return log_writer.add_action(f"{number}.parquet", 1, stats=json.dumps(stats))

    schema = pa.schema([(name, kind) for name, (kind, _) in SPELLINGS.items()])
    with tempfile.TemporaryDirectory() as folder:
        adds = itertools.starmap(action, enumerate(files))
        tables.commit(Path(folder), tables.protocol(), tables.metadata(schema), *adds)
        rows = quality(folder, "--columns", ",".join(SPELLINGS))
    with_stats = sum(isinstance(file, list) for file in files)
    for name, row in zip(SPELLINGS, rows, strict=True):
        counts = {"num_files": len(files), "num_files_with_stats": with_stats}
        labels = {"column_name": name, "status": "ok" if with_stats else "no_stats"}
        assert list(row) == [*labels, *counts, *MEASURES]
        assert row == pytest.approx({**labels, **counts, **brute_force(files)})


def test_files_that_span_everything_and_then_a_sorted_table(table):
    tables.create_with_statistics(table, tables.orders(files=11))
    cluster_by(table, "amount")
    (row,) = quality(table)
    expected = dict(zip(MEASURES, (100, 11, 11, 1, 0), strict=True))
    assert {name: row[name] for name in MEASURES} == pytest.approx(expected, rel=0.01, abs=0.01)
    optimize(table, target="32k")
    (row,) = quality(table)
    assert [row[name] for name in MEASURES[1:]] == pytest.approx([1, 1, 0, 1])
    assert "amount" in output("quality", table).splitlines()[1]


def test_one_value_of_a_float_counts_too(table):
    tables.create_with_statistics(table, [pa.table({"x": [value]}) for value in (0.5, 0.5, 7.0)])
    (row,) = quality(table, "--columns", "x")
    assert (row["avg_depth"], row["max_depth"]) == (pytest.approx(1.5), 2)


def test_a_partition_column_goes_by_its_values(table):
    logs.create(table, [logs.file(part=part) for part in "aabb"], partitioned=True)
    (row,) = quality(table, "--columns", "PART")
    assert (row["column_name"], row["avg_depth"], row["avg_coverage_pct"]) == ("part", 2, 50)


def test_a_struct_has_a_row_for_each_field(table):
    tables.create(table, [pa.table({"s": [{"a": 1, "b": "x"}], "flag": [True]})] * 2)
    cluster_by(table, "s", *COMPLEX_KEYS)
    optimize(table)
    assert [(row["column_name"], row["status"]) for row in quality(table)] == [
        ("s.a", "ok"),
        ("s.b", "ok"),
    ]
    assert quality(table, "--columns", "flag")[0]["status"] == "no_stats"


def test_it_needs_keys_or_columns_that_exist(table):
    tables.create(table, tables.orders(files=1))
    assert "Name the columns to measure with --columns" in refusal("quality", table)
    assert "The nearest is day" in refusal("quality", table, "--columns", "dya")
