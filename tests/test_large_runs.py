"""Runs that are long enough to spill and to be interrupted."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from bench import long_stream
from bench.engines.ours import time_command
from peers.delta_log import live_files
from tests.support import tables
from tests.support.checks import checksum
from tests.support.cli import LAKETILE, cluster_by, contents, optimize, refusal

SPILL = "laketile.spill.directory"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """150 MB with nulls and lists, which is several times the least memory limit."""
    rng = np.random.default_rng(0)
    table = tmp_path_factory.mktemp("large")
    pieces = []
    for piece in tables.orders(files=20, rows=60_000):
        noise = pa.array(np.frombuffer(rng.bytes(60_000 * 96), "S48"), pa.binary())
        offsets = np.append(np.sort(rng.integers(0, len(noise), 60_000)), len(noise))
        pieces.append(piece.append_column("blobs", pa.ListArray.from_arrays(offsets, noise)))
    tables.create(table, pieces)
    cluster_by(table, "day,customer")
    return table


@pytest.fixture
def large(original, table):
    shutil.copytree(original, table, copy_function=os.link)
    yield table
    shutil.rmtree(table)


def start_and_pause(table):
    """An OPTIMIZE that is stopped after it has begun its first file."""
    files = len(os.listdir(table))
    flags = ["--threads", "1", "--target-file-size", "2m"]
    # gzip is slow enough to leave time for the pause on any machine.
    flags += ["--conf", "spark.sql.parquet.compression.codec=gzip"]
    process = subprocess.Popen(
        [LAKETILE, "optimize", table, *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(os.listdir(table)) == files:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    return process


def resume(process):
    process.send_signal(signal.SIGCONT)
    _, errors = process.communicate(timeout=120)
    return process.returncode, errors


def peak_bytes_of(*command):
    return time_command(*map(str, command))[1]


def peak_bytes_of_optimize(table, *flags):
    return peak_bytes_of(LAKETILE, "optimize", table, *flags)


def test_spill_keeps_the_rows_on_several_threads(large, original):
    optimize(large, "--memory-limit", "256m", "--threads", "2", target="8m")
    assert checksum(large) == checksum(original)


def test_400_columns_stay_near_the_memory_limit(table):
    rng = np.random.default_rng(0)
    piece = pa.table({f"c{number}": rng.random(25_000) for number in range(400)})
    tables.create(table, [piece] * 4)
    cluster_by(table, "c0,c1")
    before = checksum(table)
    assert peak_bytes_of_optimize(table, "--memory-limit", "256m", "--threads", "2") < 350e6
    assert checksum(table) == before


@pytest.mark.soak
@pytest.mark.parametrize("keys", [None, "id"])
def test_over_2_gib_of_strings_in_one_column(table, keys):
    def piece(number):
        ids = np.arange(number, 300_000, 10)
        return pa.table({"id": ids, "text": [f"{each:08}" * 1000 for each in ids]})

    tables.create(table, [], piece(0).schema)
    tables.commit(table, *(tables.add(table, piece(number)) for number in range(10)))
    if keys:
        cluster_by(table, keys)
    before = checksum(table)
    assert (
        peak_bytes_of_optimize(table, "--memory-limit", "512m", "--target-file-size", "1g") < 640e6
    )
    assert (len(live_files(table)), checksum(table)) == (1, before)


@pytest.mark.parametrize("threads", ["1", "16"])
def test_spills_and_stays_near_the_memory_limit(large, original, tmp_path, threads):
    spill = tmp_path / "spill"
    flags = ["--memory-limit", "64m", "--target-file-size", "32m", "--conf", f"{SPILL}={spill}"]
    flags += ["--threads", threads]
    assert f"cannot spill to disk: cannot create {spill}" in refusal("optimize", large, *flags)

    spill.mkdir()
    assert peak_bytes_of_optimize(large, *flags) < 160e6  # The program itself takes some 50 MB.
    assert checksum(large) == checksum(original)
    assert list(spill.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_table_as_it_was(large, number):
    before = contents(large)
    process = start_and_pause(large)
    process.send_signal(number)
    assert resume(process) == (
        1,
        f"CANCELLED: cannot optimize '{large}': it was interrupted. Nothing was committed.\n",
    )
    assert contents(large) == before


@pytest.mark.parametrize("keywords", [{}, {"vorder": True}, {"partition_by": "shop"}], ids=str)
def test_a_stream_of_ten_times_the_memory_limit(table, keywords):
    limit = 256 * 2**20
    command = [sys.executable, long_stream.__file__, table, limit, json.dumps(keywords)]
    assert peak_bytes_of(*command) < 1.25 * limit
    rows = long_stream.batch_count(limit) * long_stream.BATCH_ROWS
    query = "SELECT count(*), sum(id) FROM read_parquet($1)"
    found = duckdb.execute(query, [[str(path) for path in tables.live_paths(table)]]).fetchall()[0]
    assert found == (rows, rows * (rows - 1) // 2)
    shutil.rmtree(table)
