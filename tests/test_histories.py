"""Over random histories of appends, deletes and changes of keys, maintenance comes to rest."""

import random
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from peers import deletion_vectors, log_writer
from peers.delta_log import data_path, live_files
from tests.support import tables
from tests.support.checks import read_with_delta_rs
from tests.support.cli import INCREMENTAL, cluster_by, conf, contents, health, maintain, optimize

COLUMNS = ["id", "uniform", "few", "skewed", "text", "sparse"]
APPEND = st.tuples(st.just("append"), st.integers(1, 14), st.sampled_from([1, 30, 200, 1500]))
STEPS = st.one_of(
    APPEND,
    APPEND,
    st.tuples(st.just("pile"), st.integers(2, 5), st.sampled_from([300, 1200])),
    st.tuples(st.just("delete"), st.sampled_from([0.1, 1]), st.sampled_from([0.03, 0.3, 0.6, 1])),
    st.tuples(st.just("rekey"), st.lists(st.sampled_from(COLUMNS), max_size=3, unique=True)),
    st.tuples(st.just("idle"), st.sampled_from([3, 110])),
    st.tuples(st.just("optimize")),
    st.tuples(st.just("maintain")),
)


class History:
    def __init__(self, table, seed, partitioned, properties):
        self.table, self.random = table, random.Random(seed)
        self.parts = ["a", "b"] if partitioned else []
        self.next_id, self.ids, self.deleted = 0, set(), {}
        schema = self.rows(0).schema
        if partitioned:
            schema = schema.append(pa.field("part", pa.string()))
        metadata = tables.metadata(schema, ["part"] if partitioned else [], properties)
        tables.commit(table, tables.protocol(["deletionVectors"]), metadata)

    def rows(self, count):
        rng = np.random.default_rng(self.random.getrandbits(32))
        ids = np.arange(self.next_id, self.next_id + count)
        self.next_id += count
        self.ids.update(ids.tolist())
        columns = [
            ids,
            rng.integers(0, 10**9, count),
            rng.integers(0, 3, count),
            rng.zipf(1.3, count),
            pa.array([f"k{n}" for n in rng.integers(0, 500, count)], pa.string()),
            pa.array(rng.random(count), mask=rng.random(count) < 0.9),
        ]
        return pa.table(columns, COLUMNS)

    def append(self, files, rows):
        add = self.random.choice([tables.add, *[tables.add_with_statistics] * 5])
        places = [{"partition": {"part": p}, "folder": f"part={p}"} for p in self.parts] or [{}]
        adds = [
            add(self.table, self.rows(rows), **self.random.choice(places)) for _ in range(files)
        ]
        tables.commit(self.table, *adds)

    def pile(self, layers, rows):
        """What a writer leaves that clusters each batch by itself."""
        for _ in range(layers):
            self.append(1, rows)
            optimize(self.table, *conf(f"{INCREMENTAL}.autoRecluster", "false"))

    def delete(self, share_of_files, share_of_rows):
        actions = [{"commitInfo": {}}]
        for file in live_files(self.table):
            if self.random.random() > share_of_files:
                continue
            ids = pq.ParquetFile(data_path(self.table, file)).read(["id"])["id"].to_pylist()
            deleted = self.deleted.setdefault(file["path"], set())
            deleted.update(row for row in range(len(ids)) if self.random.random() < share_of_rows)
            self.ids -= {ids[row] for row in deleted}
            if deleted:
                stats = {**(file["stats"] or {"numRecords": len(ids)}), "tightBounds": False}
                vector = deletion_vectors.inline(deleted)
                actions += log_writer.replace(file, deletionVector=vector, stats=stats)
        tables.commit(self.table, *actions)

    def rekey(self, keys):
        cluster_by(self.table, *([",".join(keys), "--portable"] if keys else ["--none"]))

    def idle(self, commits):
        first = tables.latest_version(self.table) + 1
        for version in range(first, first + commits):
            tables.commit(self.table, {"commitInfo": {}}, version=version)

    def optimize(self):
        optimize(self.table)
        before = contents(self.table)
        assert optimize(self.table)["version"] is None
        assert contents(self.table) == before
        assert health(self.table)["PotentialAnomalyType"] == 0

    def maintain(self):
        maintain(self.table)
        before, after = contents(self.table), health(self.table)
        assert (after["PotentialAnomalyType"], after["needsWork"]) == (0, False), after["findings"]
        assert maintain(self.table)["tables"][0]["outcome"] == "healthy"
        assert contents(self.table) == before


@settings(max_examples=settings.default.max_examples // 3)
@given(
    st.lists(st.sampled_from(COLUMNS), max_size=3, unique=True),
    st.lists(STEPS, min_size=2, max_size=9),
    st.sampled_from(["optimize", "maintain"]),
    st.integers(0, 2**32),
    st.booleans(),
    st.sampled_from(["6k", "16k", "64k"]),
    st.sampled_from(["tiles", "tiles", "hilbert"]),
)
def test_a_second_run_does_nothing(keys, steps, last, seed, partitioned, target, layout):
    with tempfile.TemporaryDirectory() as folder:
        properties = {"delta.targetFileSize": target, "laketile.clustering.layout": layout}
        history = History(Path(folder), seed, partitioned, properties)
        for name, *arguments in [("rekey", keys), *steps, (last,)]:
            getattr(history, name)(*arguments)
        assert sorted(read_with_delta_rs(folder)["id"].to_pylist()) == sorted(history.ids)
