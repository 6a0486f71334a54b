"""What OPTIMIZE does to a table with keys, or with --zorder-by."""

import itertools

import numpy as np
import pyarrow as pa
import pytest

from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.checks import assert_same_rows, bounds, checksum
from tests.support.cli import cluster_by, optimize, refusal

LAYOUTS = ["tiles", "hilbert", "zorder"]


def layout(name):
    return ["--conf", f"laketile.clustering.layout={name}"]


def clustered(table, keys="day,customer", *flags, pieces=None, target="24k"):
    tables.create(table, pieces or tables.orders(files=40))
    cluster_by(table, keys)
    return optimize(table, *flags, target=target)


def share_of_files_scanned(table, column):
    ranges = bounds(table, column)
    probes = [value for pair in ranges for value in pair]
    return np.mean([low <= value <= high for value in probes for low, high in ranges])


def assert_near_target(table, target):
    sizes = [file["size"] / target for file in live_files(table)]
    assert 0.75 <= min(sizes) <= max(sizes) <= 1.25


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_filter_on_either_key_skips_most_files(table, name):
    result = clustered(table, "day,customer", *layout(name))
    assert (result["layout"], result["numFilesAdded"] > 30) == (name, True)
    for key in ("day", "customer"):
        assert share_of_files_scanned(table, key) < (0.25 if name == "tiles" else 0.4)
        assert result["before"]["scanShare"][key] is None  # The inputs have no statistics.
        assert result["after"]["scanShare"][key] < 0.34
    assert_near_target(table, 24 * 1024)


def test_tiles_are_disjoint_boxes(table):
    clustered(table)
    boxes = list(zip(bounds(table, "day"), bounds(table, "customer"), strict=True))
    for one, other in itertools.combinations(boxes, 2):
        assert any(a[1] < b[0] or b[1] < a[0] for a, b in zip(one, other, strict=True))


def test_the_order_of_the_keys_and_the_threads_are_of_no_account(tmp_path):
    clustered(tmp_path / "one", "day,customer,region", "--threads", 1)
    clustered(tmp_path / "other", "region,customer,day", "--threads", 4)
    assert tables.read_files(tmp_path / "one") == tables.read_files(tmp_path / "other")


@pytest.mark.parametrize("key", ["customer", "region", "amount"])
def test_one_key_is_a_stable_sort_with_nulls_first(table, key):
    clustered(table, key)
    expected = pa.concat_tables(tables.orders(files=40)).sort_by([(key, "ascending", "at_start")])
    assert pa.concat_tables(tables.read_files(table)) == expected


def test_files_keep_their_size_when_one_value_has_most_rows(table):
    pieces = [
        piece.set_column(3, "region", [["same"] * 990 + ["x"] * 10]) for piece in tables.orders(40)
    ]
    clustered(table, "region", pieces=pieces, target="64k")
    assert_near_target(table, 64 * 1024)


def test_files_keep_their_size_when_row_width_follows_the_key(table):
    rng = np.random.default_rng(0)
    pieces = []
    for _ in range(8):
        keys = rng.integers(0, 1000, 2000)
        payload = [rng.bytes(400 if key < 100 else 4) for key in keys]
        pieces.append(pa.table({"key": keys, "payload": payload}))
    clustered(table, "key", pieces=pieces, target="64k")
    assert_near_target(table, 64 * 1024)
    assert_same_rows(tables.read_files(table), pieces)
    assert set(table.glob("*.parquet")) == {
        table / action["add"]["path"]
        for each in commits(table)
        for action in each
        if "add" in action
    }


def test_only_new_files_are_taken_and_they_join_the_cube(table):
    clustered(table)
    old = live_files(table)
    assert optimize(table, target="24k")["version"] is None
    tables.commit(table, *(tables.add(table, piece) for piece in tables.orders(3, seed=99)))
    assert optimize(table, target="24k")["numFilesRemoved"] == 3
    files = live_files(table)
    assert files[: len(old)] == old
    assert {(file["clusteringProvider"], file["tags"]["ZCUBE_ID"]) for file in files} == {
        ("liquid", old[0]["tags"]["ZCUBE_ID"])
    }


def test_files_of_former_keys_wait_for_full(table):
    added = clustered(table)["numFilesAdded"]
    before = checksum(table)
    cluster_by(table, "amount")
    assert optimize(table, target="24k")["version"] is None
    assert optimize(table, "--full", target="24k")["numFilesRemoved"] == added
    assert {file["tags"]["ZCUBE_ZORDER_BY"] for file in live_files(table)} == {'["amount"]'}
    assert checksum(table) == before


def test_a_table_property_chooses_the_layout_unless_a_setting_does(table):
    tables.create(table, tables.orders(), properties={"laketile.clustering.layout": "hilbert"})
    cluster_by(table, "day,customer")
    assert optimize(table, "--dry-run")["layout"] == "hilbert"
    assert optimize(table, "--dry-run", *layout("zorder"))["layout"] == "zorder"


def test_zorder_goes_by_rank_and_settles(table):
    # Bytes that all values share, and a range a billionth of the other's, starve no key.
    pieces = [
        piece.append_column("url", [[f"https://shop.example/items/{n}" for n in piece["customer"]]])
        for piece in tables.orders(files=40)
    ]
    tables.create(table, pieces)
    result = optimize(table, "--zorder-by", "url,day", target="32k")
    assert (result["kind"], result["layout"]) == ("zorder", "zorder")
    assert max(share_of_files_scanned(table, key) for key in ("url", "day")) < 0.4
    assert not any("clusteringProvider" in file for file in live_files(table))
    assert optimize(table, "--zorder-by", "url,day", target="32k")["version"] is None


def test_options_that_do_not_fit_the_table_are_refused(table):
    tables.create(table, tables.orders())
    assert "no clustering keys" in refusal("optimize", table, "--full")
    cluster_by(table, "day")
    assert "cannot be Z-ordered" in refusal("optimize", table, "--zorder-by", "id")
    assert "Leave out --where" in refusal("optimize", table, "--where", "id = 1")
