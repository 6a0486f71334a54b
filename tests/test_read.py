"""A table as an Arrow stream."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import laketile
from peers import deletion_vectors
from peers.delta_log import commit_path
from tests.support import tables
from tests.support.writes import SMALL_ROW_GROUPS, orders


def ids(table, **keywords):
    return laketile.read(table, **keywords).toArrow()["id"].to_pylist()


def test_rows_come_in_order_with_the_chosen_columns(table):
    pieces = tables.orders(files=9, rows=300)
    tables.create(table, pieces, row_group_size=70)
    rows = pa.concat_tables(pieces)
    assert laketile.read(table).toArrow().equals(rows)
    found = laketile.read(table, columns=["REGION", "id"], where="amount > 0.5").toArrow()
    assert found.equals(rows.filter(pc.field("amount") > 0.5).select(["region", "id"]))


def test_a_filter_reads_no_file_or_row_group_that_it_rules_out(table):
    for seed in range(2):
        laketile.write(table, orders(seed=seed), conf=SMALL_ROW_GROUPS)
    first, second = tables.live_paths(table)
    second.unlink()
    start = pq.read_metadata(first).row_group(1).column(0).data_page_offset
    content = first.read_bytes()
    first.write_bytes(content[:start] + bytes(2000) + content[start + 2000 :])
    assert ids(table, where="id IN (3, 599) OR id BETWEEN 300 AND 301") == [3, 300, 301, 599]
    with pytest.raises(laketile.LaketileError, match=f"CORRUPT_DATA.*{first.name}"):
        ids(table, where="id = 150")
    with pytest.raises(laketile.LaketileError, match=f"FILE_NOT_FOUND.*{second.name}"):
        ids(table, where="id = 600")


def test_nan_is_found_though_bounds_leave_it_out(table):
    tables.create_with_statistics(table, [pa.table({"id": [1, 2], "x": [1.0, np.nan]})])
    assert ids(table, where="x > 5") == ids(table, where="x <> 1") == [2]


def test_deleted_rows_stay_deleted(table):
    rows = orders()
    vector, _ = deletion_vectors.on_disk(table, range(0, 600, 2))
    tables.create(table, [], rows.schema, features=["deletionVectors"])
    tables.commit(table, tables.with_deleted(table, rows, vector, row_group_size=100))
    assert ids(table, where="id >= 590") == [591, 593, 595, 597, 599]
    laketile.write(table, rows[:0], replace_where="id BETWEEN 4 AND 596")
    assert ids(table) == [1, 3, 597, 599]


def test_a_frame_keeps_to_the_version_that_it_was_opened_at(table):
    laketile.write(table, orders(2))
    frame = laketile.read(table)
    laketile.write(table, orders(2, seed=1), mode="overwrite")
    assert [frame.toArrow()["id"].to_pylist() for _ in range(2)] == [[0, 1]] * 2
    assert (ids(table, version=0), ids(table)) == ([0, 1], [2, 3])
    with pytest.raises(
        laketile.LaketileError, match=r"VERSION_NOT_FOUND.*no version 2\. The latest is 1"
    ):
        laketile.read(table, version=2)
    laketile.checkpoint(table)
    tables.commit_path(table, 0).unlink()
    with pytest.raises(laketile.LaketileError, match="no longer reaches back to version 0"):
        laketile.read(table, version=0)


def test_a_partition_s_time_without_a_zone_is_in_the_session_s(table):
    rows = pa.table({"id": [1]})
    schema = rows.schema.append(pa.field("at", pa.timestamp("us", "UTC")))
    added = tables.add(table, rows, {"at": "2020-01-31 21:00:00"}, "p")
    tables.commit(table, tables.protocol(), tables.metadata(schema, partition_by=["at"]), added)
    conf = {"spark.sql.session.timeZone": "Asia/Tokyo"}
    (row,) = laketile.read(table, where="at = '2020-01-31 21:00'", conf=conf).collect()
    assert row.at.isoformat() == "2020-01-31T12:00:00+00:00"


def test_neither_a_blank_line_nor_a_wrong_checksum_file_changes_the_log(table):
    laketile.write(table, pa.table({"id": [1, 2]}))
    commit = commit_path(table, 0)
    commit.write_text(commit.read_text() + "\n")
    commit.with_suffix(".crc").write_text('{"numFiles": 10, "tableSizeBytes": 1}')
    assert laketile.health(table)["FileCount"] == 1
    assert ids(table) == [1, 2]
