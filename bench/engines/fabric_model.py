"""A model of the rule that Fabric's engineers have published; the real one is not public.

It takes new and small files, and at each file's lower corner the files that cover it, if four or
more of them overlap with another by over 0.75 of the narrower one on every key.
"""

from collections.abc import Sequence

import numpy as np

from peers.delta_log import Action

_LEAST_FILES = 4
_LEAST_OVERLAP = 0.75


def chosen_files(files: Sequence[Action], keys: Sequence[str], target_bytes: int) -> list[Action]:
    """The clustered files that it would rewrite along with the new ones."""
    sides = ("minValues", "maxValues")
    bounds = [np.array([[f["stats"][side][key] for f in files] for side in sides]) for key in keys]
    low, high = np.stack([_as_numbers(each) for each in bounds], axis=-1)
    high = high + 1
    shared = np.minimum(high[:, np.newaxis], high) - np.maximum(low[:, np.newaxis], low)
    narrower = np.minimum((high - low)[:, np.newaxis], high - low)
    overlap = (shared / narrower > _LEAST_OVERLAP).all(axis=-1) & ~np.eye(len(files), dtype=bool)

    chosen = np.array([file["size"] < target_bytes / 2 for file in files])
    for corner in low:
        covering = ((low <= corner) & (corner < high)).all(axis=-1)
        offending = covering & (overlap & covering).any(axis=-1)
        if offending.sum() >= _LEAST_FILES:
            chosen |= offending
    return [file for file, is_chosen in zip(files, chosen, strict=True) if is_chosen]


def _as_numbers(bounds: np.ndarray) -> np.ndarray:
    """Dates as days, and other text by its order."""
    if bounds.dtype.kind != "U":
        return bounds
    if bounds[0, 0][0].isdigit():
        return bounds.astype("datetime64[D]").astype(np.int64)
    return np.unique(bounds, return_inverse=True)[1].reshape(bounds.shape)
