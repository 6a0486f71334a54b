"""The parsers under libFuzzer, ASan and UBSan, and the threaded pipeline under TSan."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from peers import deletion_vectors
from tests.support import tables

pytestmark = pytest.mark.soak
ROOT = Path(__file__).parent.parent
SUPPRESSIONS = ROOT / "tests/cpp/tsan-suppressions.txt"
FUZZ_SECONDS = os.environ.get("LAKETILE_FUZZ_SECONDS", "120")


def build(name, target, *options):
    folder = ROOT / "build" / name
    options = [*options, "-DLAKETILE_BUILD_TESTS=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-GNinja", *options], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", target], check=True)
    return folder


def seeds():
    """Valid inputs to start from, each after the letter that picks its parser."""
    bounds = {"long": -1, "float": 0.5, "double": 1e300, "date": "2024-02-29", "string": "é" * 40}
    bounds |= {
        "timestamp": "2024-01-01T00:00:00.003+01:00",
        "decimal(9,2)": 1.25,
        "decimal(38,9)": 0,
    }
    stats = {"numRecords": 3, "minValues": bounds, "maxValues": bounds, "nullCount": {"long": 0}}
    yield b"s" + json.dumps(stats | {"tightBounds": True}).encode()

    schema = pa.schema({"a": pa.int64(), "m": pa.map_(pa.string(), pa.list_(pa.decimal128(9, 2)))})
    properties = {"laketile.clusterBy": "a,`m`", "delta.deletedFileRetentionDuration": "1 week"}
    add = {"add": {"path": "a%20b", "size": 1, "tags": {"k": None}, "stats": json.dumps(stats)}}
    add["add"]["deletionVector"] = deletion_vectors.inline([1, 70_000])
    actions = [tables.protocol(["deletionVectors"]), tables.metadata(schema, (), properties), add]
    actions += [tables.remove(add), {"txn": {"appId": "a", "version": 1}}, {"cdc": {"path": "c"}}]
    actions += [
        {
            "domainMetadata": {
                "domain": "delta.rowTracking",
                "configuration": '{"rowIdHighWaterMark":1}',
            }
        }
    ]
    yield b"a" + "\n".join(map(json.dumps, actions)).encode()

    mapped = tables.delta_type(pa.struct(schema))
    for field in mapped["fields"]:
        field["metadata"] = {
            "delta.columnMapping.id": 1,
            "delta.columnMapping.physicalName": "c",
            "delta.columnMapping.nested.ids": {"c.key": 2, "c.value.element": 3},
            "delta.typeChanges": [{"fromType": "integer", "toType": "decimal(12,2)"}],
        }
    yield b"c" + json.dumps(mapped).encode()

    for positions in ([1, 2, 70_000], range(0, 10_000, 2)):
        yield from (
            b"v" + deletion_vectors.serialize(positions, native) for native in (False, True)
        )
    one_run = struct.pack("<HHBHHHHH", 12347, 0, 1, 0, 2, 1, 5, 2)
    yield b"v" + struct.pack("<IQI", 1681511377, 1, 0) + one_run
    yield b'o[0,5,true,0,[],[1,"61",false,7,[],[]]]'

    for path in sorted((ROOT / "tests/sql").glob("*.sql")):
        for block in path.read_text().split("\n\n"):
            yield b"q" + block.partition("\n-->")[0].encode()


def test_the_parsers_survive_fuzzing(tmp_path):
    compiler = ";".join(os.environ.get("CLANG", "clang++").split())
    options = ["-DLAKETILE_BUILD_FUZZERS=ON", f"-DCMAKE_CXX_COMPILER={compiler}"]
    folder = build("fuzz", "laketile_fuzzer", "-DCMAKE_BUILD_TYPE=Debug", *options)
    for number, seed in enumerate(seeds()):
        (tmp_path / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={FUZZ_SECONDS}", "-timeout=5", "-max_len=10000", "-seed=1"]
    fuzzer = [folder / "tests/cpp/laketile_fuzzer", tmp_path, *limits, "-close_fd_mask=2"]
    subprocess.run(fuzzer, cwd=folder, check=True)


def test_the_pipeline_has_no_data_race():
    flags = "-DCMAKE_CXX_FLAGS=-fsanitize=thread -O1 -g1"
    folder = build("tsan", "laketile_main", "-DCMAKE_BUILD_TYPE=None", flags)
    # A race makes the command fail, and so the test that ran it. TSan must see each allocation.
    environment = {"LAKETILE": str(folder / "laketile"), "ARROW_DEFAULT_MEMORY_POOL": "system"}
    environment["TSAN_OPTIONS"] = f"halt_on_error=1 atexit_sleep_ms=0 suppressions={SUPPRESSIONS}"
    names = ["clustering", "compaction", "deletion_vectors", "properties", "steps", "large_runs"]
    files = [
        f"tests/test_{name}.py"
        for name in [*names, "checkpoint", "vacuum", "maintain", "sql_files"]
    ]
    # TSan's own memory would count against the limit.
    command = [sys.executable, "-m", "pytest", "-x", "-k", "not near_the_memory_limit", *files]
    subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True)
