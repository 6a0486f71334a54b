"""How much of a table lies in long runs of one value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def long_run_share(rows: pa.Table, least_rows: int = 64) -> float:
    """Of its cells. Its columns must not be nested."""
    cells = 0
    for column in rows.columns:
        lengths = np.diff(pc.run_end_encode(column.combine_chunks()).run_ends, prepend=0)
        cells += int(lengths[lengths >= least_rows].sum())
    return float(cells / (rows.num_rows * rows.num_columns))
