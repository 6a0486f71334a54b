"""Three million US flights (Bureau of Transportation Statistics), from npm's vega-datasets."""

import subprocess
import tarfile
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from bench.inputs.store import Rng, shuffled_pieces, with_plain_strings
from bench.scratch import scratch_dir

_PACKAGE = "vega-datasets@3.3.1"
_MEMBER = "package/data/flights-3m.parquet"


def flight_pieces(rng: Rng) -> Iterator[pa.Table]:
    return shuffled_pieces(rng, flights())


def flights() -> pa.Table:
    rows = with_plain_strings(_download())
    # Without a zone the column would need the timestampNtz feature, which few tables have.
    dates = rows["date"].cast(pa.timestamp("us", "UTC"))
    return rows.set_column(rows.column_names.index("date"), "date", dates)


def _download() -> pa.Table:
    with scratch_dir() as directory:
        command = ["npm", "pack", "--silent", _PACKAGE]
        subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        (package,) = directory.glob("*.tgz")
        with tarfile.open(package) as archive:
            return pq.read_table(archive.extractfile(_MEMBER))
