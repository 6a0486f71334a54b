"""How much of a table point filters must scan, judged by the log's statistics alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.parquet as pq

from bench.job import live_paths
from peers.delta_log import Action, live_files

_PROBES = 5_000


def scan_shares(
    table: Path, keys: Sequence[str], probe_from: Path
) -> tuple[dict[str, float], float]:
    """The mean share of rows scanned by a filter on each key alone, and by one on all keys.

    The filters' values are random rows of `probe_from`, the same ones on every call.
    """
    probes = draw_probes(pq.read_table(live_paths(probe_from), columns=list(keys)))
    return shares_scanned(live_files(table), probes)


def shares_scanned(files: Sequence[Action], probes: pa.Table) -> tuple[dict[str, float], float]:
    """The same, for these add actions and the keys that `probes` has."""
    stats = [add["stats"] for add in files]
    rows = np.array([file["numRecords"] for file in stats])
    scanned = {key: _may_contain(stats, key, probes[key]) for key in probes.column_names}

    def share(files_by_probe: npt.NDArray[np.bool_]) -> float:
        return float((files_by_probe @ rows).mean() / rows.sum())

    by_key = {key: share(files) for key, files in scanned.items()}
    return by_key, share(np.logical_and.reduce(list(scanned.values())))


def draw_probes(rows: pa.Table) -> pa.Table:
    return rows.take(np.random.default_rng(0).integers(0, rows.num_rows, _PROBES))


def _may_contain(stats: list[Action], key: str, probes: pa.ChunkedArray) -> npt.NDArray[np.bool_]:
    """A row for each probe and a column for each file. Every file must have bounds for the key."""
    low, high = (
        pa.array([file[side][key] for file in stats]).cast(probes.type).to_numpy(False)
        for side in ("minValues", "maxValues")
    )
    values = probes.to_numpy()[:, np.newaxis]
    return np.asarray((low <= values) & (values <= high))
