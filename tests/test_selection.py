"""Which files OPTIMIZE takes, and how each setting changes that."""

from collections import Counter

import pytest

from tests.support import logs
from tests.support.cli import INCREMENTAL, conf, optimize, output, refusal
from tests.support.logs import MIB, clustered, file, grid

AUTO = f"{INCREMENTAL}.autoRecluster"
FAST = "spark.microsoft.delta.optimize.fast"
ADAPTIVE = "spark.microsoft.delta.targetFileSize.adaptive"
FILE_LEVEL = "spark.microsoft.delta.optimize.fileLevelTarget.enabled"
OPTIMIZE = "spark.databricks.delta.optimize"


def reasons(table, *flags):
    return Counter(each["reason"] for each in optimize(table, "--dry-run", *flags)["candidates"])


def piled_up(table, *others):
    """A sound layout, under five clustered files that each span all of it."""
    return logs.create(table, [*grid(8, 0), *map(clustered, range(1, 6)), *others], "x,y")


def test_overlapping_files_are_taken_only_with_new_or_changed_data(tmp_path):
    assert reasons(piled_up(tmp_path / "quiet")) == {}
    assert reasons(piled_up(tmp_path / "new", file())) == {"unclustered": 1, "overlapping": 5}
    changed = piled_up(tmp_path / "changed", clustered(9, deleted=100_000))
    assert reasons(changed) == {"deleted-rows": 1, "overlapping": 5}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        (INCREMENTAL, "false", {"partial-cube": 69}),
        (AUTO, "false", {}),
        (f"{AUTO}.minOffendingFiles", 6, {"overlapping": 5}),
        (f"{AUTO}.minOffendingFiles", 71, {}),
        (f"{AUTO}.minOverlapThreshold", 0.99, {"overlapping": 5}),
        (f"{AUTO}.minOverlapThreshold", 1, {}),
    ],
)
def test_the_settings_of_incremental_clustering(table, name, value, expected):
    assert reasons(piled_up(table, file()), *conf(name, value)) == {"unclustered": 1, **expected}


def test_fewer_offending_files_recluster_sooner(table):
    logs.create(table, [clustered(1, keys=["x"]), clustered(2, keys=["x"]), file()], "x")
    assert reasons(table) == {"unclustered": 1}
    assert reasons(table, *conf(f"{AUTO}.minOffendingFiles", 3))["overlapping"] == 2


def test_a_lower_threshold_takes_files_that_overlap_less(table):
    # Each lies 30% further on than the one before.
    ranges = [(300 * step, 300 * step + 999) for step in range(12)]
    *old, new = ranges
    logs.create(table, [*(clustered(x, keys=["x"], x=x) for x in old), file(x=new)], "x")
    threshold = f"{AUTO}.minOverlapThreshold"
    assert reasons(table, *conf(threshold, 0.9)) == {"unclustered": 1}
    assert reasons(table, *conf(threshold, 0.5))["overlapping"] > 6


def test_without_incremental_one_cube_is_left_and_two_are_merged(tmp_path):
    one = logs.create(tmp_path / "one", grid(3, 0), "x,y")
    two = logs.create(tmp_path / "two", [*grid(3, 0), clustered(cube="other")], "x,y")
    assert reasons(one, *conf(INCREMENTAL, "false")) == {}
    assert reasons(two, *conf(INCREMENTAL, "false")) == {"partial-cube": 10}


def test_full_takes_all_but_closed_cubes_of_the_current_keys(table):
    closed = [clustered(cube="closed", size=1024 * MIB) for _ in range(100)]
    others = [clustered(cube="former", keys=["x"]), {"add": {**file()["add"]}}]
    others[1]["add"]["clusteringProvider"] = "other"
    logs.create(table, [*closed, *grid(2, 0), *others, file()], "x,y")
    assert reasons(table) == {"unclustered": 1}
    assert reasons(table, *conf(INCREMENTAL, "false")) == {"unclustered": 1, "partial-cube": 4}
    assert reasons(table, "--full") == {"unclustered": 1, "full": 6}
    assert "Left 2 files (256.0 MiB) clustered by former" in output("optimize", table, "--dry-run")


def test_unhealthy_files(table):
    unhealthy = [clustered(size=3000 * MIB), clustered(y=None), clustered(stats="{")]
    beyond_help = [clustered(1, y=None), clustered(2, size=3000 * MIB, target=128 * MIB)]
    logs.create(table, [*unhealthy, *beyond_help], "x,y")
    expected = {"oversized": 1, "no-key-statistics": 1, "invalid-statistics": 1}
    assert reasons(table, *conf(AUTO, "false")) == expected


def test_large_files_are_split_only_for_a_target_that_somebody_chose(table):
    logs.create(
        table, [clustered(size=1024 * MIB), clustered(size=4096 * MIB, target=2**32)], "x,y"
    )
    assert reasons(table) == {}
    assert reasons(table, "--target-file-size", "128m") == {"oversized": 2}


def test_a_small_clustered_file_waits_for_its_peers(tmp_path):
    def plan(*files):
        return reasons(logs.create(tmp_path / str(len(list(tmp_path.iterdir()))), files, "x,y"))

    assert plan(clustered(1, size=40 * MIB), file(MIB)) == {"unclustered": 1}
    assert plan(clustered(1, size=40 * MIB), file(120 * MIB)) == {"unclustered": 1, "small": 1}
    assert plan(*(clustered(n, size=40 * MIB) for n in range(4))) == {"small": 4}
    assert plan(clustered(1, size=8 * MIB), file(1000)) == {"unclustered": 1, "small": 1}


def test_a_small_file_far_from_the_new_rows_is_not_spread_over_all_between(table):
    first, last = (0, 999), (999_000, 999_999)
    logs.create(table, [*grid(8, 0), clustered(1, size=30 * MIB, x=first), file(x=last)], "x,y")
    assert reasons(table) == {"unclustered": 1}


@pytest.mark.parametrize("keys", [None, "x,y"])
def test_fast_optimize_waits_for_enough_files_or_bytes(table, keys):
    logs.create(table, [file(MIB) for _ in range(10)], keys)
    fast = conf(f"{FAST}.enabled", "true")
    assert reasons(table).total() == 10
    skipped = optimize(table, *fast)
    assert skipped["version"] is None
    assert skipped["numFilesSkippedToReduceWriteAmplification"] == 10
    assert skipped["numBytesSkippedToReduceWriteAmplification"] == 10 * MIB
    for name, enough, too_much in (("minNumFiles", 10, 11), ("parquetCoefficient", 0.15, 0.16)):
        assert reasons(table, *fast, *conf(f"{FAST}.{name}", enough)).total() == 10
        assert reasons(table, *fast, *conf(f"{FAST}.{name}", too_much)) == {}


def test_fast_optimize_holds_up_neither_zorder_nor_a_purge(tmp_path):
    fast = conf(f"{FAST}.enabled", "true")
    small = logs.create(tmp_path / "small", [file(MIB), file(MIB)])
    assert reasons(small, *fast, "--zorder-by", "x").total() == 2
    worn = logs.create(tmp_path / "worn", [file(MIB, deleted=100_000)])
    assert reasons(worn, *fast) == {"deleted-rows": 1}


def test_files_that_meet_their_own_target_are_spared(table):
    tags = {"OPTIMIZE_TARGET_SIZE": str(16 * MIB)}
    logs.create(table, [file(size * MIB, tags=tags) for size in (16, 8, 7, 7)])
    assert reasons(table) == {"small": 2}
    assert f"{FILE_LEVEL}=false" in output("optimize", table, "--dry-run")
    assert reasons(table, *conf(FILE_LEVEL, "false")) == {"small": 4}


def test_the_limits_for_small_and_deleted(table):
    logs.create(table, [file(70 * MIB), file(70 * MIB), file(deleted=40_000)])
    assert reasons(table) == {}
    assert reasons(table, *conf(f"{OPTIMIZE}.minFileSize", "100m")) == {"small": 2}
    assert reasons(table, *conf(f"{OPTIMIZE}.maxDeletedRowsRatio", 0.03)) == {"deleted-rows": 1}


STORED = {"delta.targetFileSize.adaptive": "1024m"}
MOST = conf(f"{OPTIMIZE}.maxFileSize", "300m")


@pytest.mark.parametrize(
    ("gibibytes", "properties", "flags", "expected"),
    [
        (10, {}, [], 128),
        (5125, {}, [], 576),
        (20_000, {}, [], 1024),
        (10, {}, conf(f"{ADAPTIVE}.enabled", "false"), 1024),
        (10, {}, conf(f"{ADAPTIVE}.minFileSize", "256m"), 256),
        (20_000, {}, conf(f"{ADAPTIVE}.maxFileSize", "512m"), 512),
        (10, STORED, [], 1024),
        (10, STORED, conf(f"{ADAPTIVE}.stopAtMaxSize", "false"), 128),
        (10, {}, MOST, 300),
        (10, {"delta.targetFileSize": "204800k"}, MOST, 200),
        (10, {"delta.targetFileSize": "1g"}, ["--target-file-size", "64m"], 64),
    ],
)
def test_the_target_size(table, gibibytes, properties, flags, expected):
    logs.create(table, [file(gibibytes * 2**30 // 8) for _ in range(8)], properties=properties)
    assert optimize(table, "--dry-run", *flags)["targetFileSize"] == expected * MIB


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        (f"{AUTO}.minOffendingFiles", 1, "from 2 up"),
        (f"{AUTO}.minOverlapThreshold", 0.25, "above 0.25, up to 1"),
        (f"{AUTO}.minOverlapThreshold", 1.01, "above 0.25, up to 1"),
        (f"{AUTO}.minOverlapThreshold", "nan", "above 0.25, up to 1"),
        (f"{ADAPTIVE}.minFileSize", "127m", "from 128m to 1g"),
        (f"{ADAPTIVE}.maxFileSize", "2g", "from 128m to 1g"),
        (f"{FAST}.parquetCoefficient", 0, "above 0"),
        (f"{FAST}.minNumFiles", 2.5, "whole number"),
        (f"{INCREMENTAL}.autoReclustr", "true", f"The nearest is {AUTO}."),
        ("minOffendingFiles", 4, f"The nearest is {AUTO}.minOffendingFiles."),
    ],
)
def test_a_bad_setting_says_what_would_do(table, name, value, advice):
    logs.create(table, [])
    assert advice in refusal("optimize", table, *conf(name, value), exit_code=2)


def test_an_adaptive_range_that_is_upside_down(table):
    logs.create(table, [])
    flags = [*conf(f"{ADAPTIVE}.minFileSize", "1g"), *conf(f"{ADAPTIVE}.maxFileSize", "256m")]
    assert "is above" in refusal("optimize", table, *flags, exit_code=2)
