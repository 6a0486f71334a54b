"""Whatever fails and whenever we die, the table keeps its rows and the next run succeeds."""

import json
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import CommitProperties, DeltaTable, write_deltalake

from peers import deletion_vectors
from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.checks import assert_delta_rs_reads, read_with_delta_rs, unlogged_files
from tests.support.cli import LAKETILE, NO_RETENTION, cluster_by, optimize, output, run
from tests.support.faults import run_with

PATIENT = CommitProperties(max_commit_retries=1000)
V2 = {"delta.checkpointPolicy": "v2"}
TWO_PASSES = ["--target-file-size", "4k", "--conf", "laketile.optimize.maxGroupSize=1k"]
COMMANDS = {
    "cluster-by": ["cluster-by", "id"],
    "optimize": ["optimize"],
    "purge": ["purge"],
    "maintain": ["maintain", "--vacuum"],
    "vacuum": ["vacuum"],
    "lite": ["vacuum", "--lite"],
    "checkpoint": ["checkpoint", "--clean-log"],
}


def worn_table(table, rows=20, files=3, properties=None):
    """With work for each command, and a checkpoint due at its next commit. Returns the rows."""
    pieces = tables.orders(files, rows)
    properties = {"delta.checkpointInterval": "4", **(properties or {})}
    tables.create(
        table, pieces[1:], properties=properties, features=["deletionVectors", "v2Checkpoint"]
    )
    removed = tables.add(table, pieces[0], folder="old")
    vector, _ = deletion_vectors.on_disk(table, [0])
    tables.commit(table, removed, tables.with_deleted(table, pieces[0], vector))
    tables.commit(table, tables.remove(removed, days_ago=30))
    cluster_by(table, "day,customer")
    tables.age(table)
    return pa.concat_tables(pieces).slice(1)


def assert_has_ids(table, rows):
    assert read_with_delta_rs(table)["id"].sort().to_pylist() == rows["id"].to_pylist()


def fault_each_call(tmp_path, arguments, mode, **table_options):
    original, table, calls = tmp_path / "original", tmp_path / "table", tmp_path / "calls"
    rows = worn_table(original, **table_options)
    command = [arguments[0], table, *arguments[1:], "--threads", "1"]
    shutil.copytree(original, table)
    assert run_with("", *command, calls=calls).returncode == 0
    count = len(calls.read_text().splitlines())
    assert count > 10
    for call in range(1, count + 1):
        shutil.rmtree(table)
        shutil.copytree(original, table)
        finished = run_with(mode.format(call), *command)
        assert not finished.stderr.startswith("INTERNAL"), finished.stderr
        if "Nothing was committed" in finished.stderr:
            assert tables.latest_version(table) == 3
            assert "+" in mode or not unlogged_files(table)
        assert_has_ids(table, rows)
        assert run_with("", *command).returncode == 0
        assert_has_ids(table, rows)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_lost_reply_to_each_call(tmp_path, command):
    fault_each_call(tmp_path, COMMANDS[command], "lose@{}")


@pytest.mark.soak
@pytest.mark.parametrize("mode", ["fail@{}", "fail@{}+", "lose@{}", "drop@{}", "crash@{}"])
@pytest.mark.parametrize("properties", [{}, V2], ids=["classic", "v2"])
@pytest.mark.parametrize("command", COMMANDS)
def test_each_fault_at_each_call(tmp_path, command, mode, properties):
    fault_each_call(tmp_path, COMMANDS[command], mode, properties=properties)


@pytest.mark.soak
@pytest.mark.parametrize("mode", ["lose@{}", "crash@{}"])
def test_each_fault_at_each_call_of_two_passes(tmp_path, mode):
    fault_each_call(tmp_path, ["optimize", *TWO_PASSES], mode, rows=600)
    assert "in two passes" in output("optimize", tmp_path / "original", "--dry-run", *TWO_PASSES)


@pytest.mark.parametrize("mode", ["lose", "drop", "late"])
def test_a_commit_in_doubt_is_settled_and_made_once(table, mode):
    rows = worn_table(table)
    assert run_with(f"{mode}@PutIfAbsent#1", "optimize", table).returncode == 0
    assert tables.latest_version(table) == 4
    assert_delta_rs_reads(table, [rows])


def test_a_commit_that_stays_in_doubt_keeps_its_files(table):
    rows = worn_table(table)
    message = run_with("drop@PutIfAbsent#1 fail@PutIfAbsent#2+", "optimize", table).stderr
    assert message.startswith("COMMIT_UNKNOWN")
    assert "version 4 may or may not have been committed" in message
    assert len(unlogged_files(table)) == 1
    assert_delta_rs_reads(table, [rows])


def test_a_failed_checkpoint_does_not_fail_the_commit(table):
    worn_table(table)
    finished = run_with("fail@PutIfAbsent#2", "optimize", table, "--json")
    assert "its checkpoint is not written" in json.loads(finished.stdout)["warnings"][0]


@pytest.mark.parametrize("kills", [12, pytest.param(200, marks=pytest.mark.soak)])
def test_kills_at_random_moments(tmp_path, kills):
    original, table = tmp_path / "original", tmp_path / "table"
    rows = worn_table(original, rows=4000, files=12, properties=V2)
    script = [
        ["optimize", "--target-file-size", "16k", "--conf", "laketile.optimize.maxGroupSize=1k"]
    ]
    script += [["vacuum", *NO_RETENTION], ["checkpoint", "--clean-log"]]

    def seconds_for(*arguments):
        start = time.monotonic()
        output(*arguments)
        return time.monotonic() - start

    start_up = seconds_for("--version")
    shutil.copytree(original, table)
    seconds = [seconds_for(command, table, *flags) for command, *flags in script]
    rng, killed = random.Random(0), 0
    while killed < kills:
        shutil.rmtree(table)
        shutil.copytree(original, table)
        for (command, *flags), longest in zip(script, seconds, strict=True):
            process = subprocess.Popen(
                [LAKETILE, command, table, *flags], stdout=subprocess.DEVNULL
            )
            time.sleep(rng.uniform(0.8 * start_up, longest))
            process.kill()
            killed += process.wait() == -9
            assert_has_ids(table, rows)
            output(command, table, *flags)
        assert_has_ids(table, rows)
    assert_delta_rs_reads(table, [rows])


@pytest.mark.parametrize("versions", [40, pytest.param(500, marks=pytest.mark.soak)])
def test_four_optimizers_and_two_appenders_lose_and_double_nothing(table, versions):
    def piece(seed):
        return tables.orders(files=1, rows=40, seed=seed)[0]

    write_deltalake(table, piece(0), partition_by="region")
    cluster_by(table, "day,customer", "--portable")

    def append(first_seed):
        pieces, handle = [], DeltaTable(table)
        while tables.latest_version(table) < versions:
            pieces.append(piece(first_seed + 2 * len(pieces)))
            write_deltalake(handle, pieces[-1], mode="append", commit_properties=PATIENT)
            time.sleep(0.1)  # Leaves versions for the optimizers.
        return pieces

    def keep_optimizing(flags):
        while tables.latest_version(table) < versions:
            finished = run("optimize", table, *flags)
            assert finished.returncode == 0 or finished.stderr.startswith("COMMIT_CONFLICT")

    flags = [
        [],
        ["--full"],
        ["--where", "region < 's'"],
        ["--conf", "laketile.optimize.stepSize=1"],
    ]
    with ThreadPoolExecutor(6) as pool:
        appended = pool.map(append, [1, 2])
        list(pool.map(keep_optimizing, flags))
        pieces = [piece(0), *(each for pieces in appended for each in pieces)]

    operations = [
        action["commitInfo"]["operation"]
        for actions in commits(table)
        for action in actions
        if "commitInfo" in action
    ]
    assert min(operations.count("OPTIMIZE"), operations.count("WRITE")) > versions / 10
    assert unlogged_files(table) == set()
    assert_delta_rs_reads(table, pieces)
    optimize(table)
    assert sum(file["stats"]["numRecords"] for file in live_files(table)) == 40 * len(pieces)


@pytest.mark.parametrize(
    "mode",
    [
        "lose@{}",
        *(
            pytest.param(each, marks=pytest.mark.soak)
            for each in ["fail@{}", "fail@{}+", "drop@{}", "crash@{}"]
        ),
    ],
)
def test_each_fault_at_each_call_of_a_write(tmp_path, mode):
    # It puts back the rows that it replaces, so the table has the same ones before and after.
    pq.write_table(pa.concat_tables(tables.orders(3, 20))[5:30], tmp_path / "rows.parquet")
    arguments = ["write", tmp_path / "rows.parquet", "--replace-where", "id BETWEEN 5 AND 29"]
    fault_each_call(tmp_path, arguments, mode)


def test_a_first_write_that_dies_can_be_run_again(table, tmp_path):
    pq.write_table(tables.orders()[0], tmp_path / "rows.parquet")
    command = ["write", table, tmp_path / "rows.parquet", "--partition-by", "region"]
    assert run_with("crash@Close#2", *command).returncode < 0
    output(*command)
    assert_delta_rs_reads(table, tables.orders()[:1])
