"""Batches that keep arriving: Microsoft's three workloads, scaled down, and one of two ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bench.inputs import columns
from bench.inputs.store import Rng

BATCH_ROWS = 5_000
_DAY_2020, _DAY_2022 = 18_262, 18_993


@dataclass(frozen=True)
class Workload:
    name: str
    keys: tuple[str, str]
    # The keys of so many rows, in a round that counts from 1.
    make_keys: Callable[[Rng, int, int], tuple[pa.Array, pa.Array]]
    # The share of each batch that updates the last rows of the one before, by their `id`.
    updated_share: float = 0

    def batches(self, rounds: int) -> Iterator[pa.Table]:
        rng = np.random.default_rng(0)
        next_id = 0
        for number in range(1, rounds + 1):
            scale = 1 if self.updated_share else 0.7 + 0.15 * (number % 5)
            rows = round(BATCH_ROWS * scale)
            first_id = max(0, next_id - round(rows * self.updated_share))
            next_id = first_id + rows
            keys = dict(zip(self.keys, self.make_keys(rng, rows, number), strict=True))
            values = {name: columns.doubles(rng, rows) for name in ("value1", "value2")}
            yield pa.table({"id": np.arange(first_id, next_id), **keys, **values})


def _days_and_categories(
    rng: Rng, rows: int, first_day: int, days: int, categories: int = 10
) -> tuple[pa.Array, pa.Array]:
    dates = pa.array(rng.integers(first_day, first_day + days, rows, np.int32), pa.date32())
    return dates, columns.labels(rng, rows, categories, "category_")


def _streaming(rng: Rng, rows: int, number: int) -> tuple[pa.Array, pa.Array]:
    return _days_and_categories(rng, rows, _DAY_2022 + 7 * (number - 1), 7, 10 + number // 5)


def _etl(rng: Rng, rows: int, number: int) -> tuple[pa.Array, pa.Array]:
    if number % 30 == 0:
        return _days_and_categories(rng, rows, _DAY_2020, 365)
    return _days_and_categories(rng, rows, _DAY_2022 + 7 * (number - 1), 14)


def _analytics(rng: Rng, rows: int, _number: int) -> tuple[pa.Array, pa.Array]:
    return _days_and_categories(rng, rows, _DAY_2022, 1000)


def _two_ids(rng: Rng, rows: int, _number: int) -> tuple[pa.Array, pa.Array]:
    return columns.integers(rng, rows, 10**6), columns.integers(rng, rows, 10**6)


_KEYS = ("date1", "category")
STREAMING = Workload("streaming", _KEYS, _streaming)
ETL = Workload("ETL", _KEYS, _etl, updated_share=0.1)
ETL_WITHOUT_UPDATES = Workload("ETL, appends only", _KEYS, _etl)
ANALYTICS = Workload("analytics", _KEYS, _analytics)
TWO_IDS = Workload("two ids", ("a", "b"), _two_ids)
