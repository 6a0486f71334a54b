"""Tables that each stress a different part of a rewrite."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench.inputs import columns
from bench.inputs.flights import flight_pieces
from bench.inputs.lineitem import KEYS, lineitem_pieces
from bench.inputs.store import (
    FILES_PER_TABLE,
    Generate,
    Rng,
    Write,
    append_each,
    cached_table,
    commit_at_once,
)

Columns = dict[str, pa.Array]


@dataclass(frozen=True)
class Shape:
    name: str
    generate: Generate
    keys: tuple[str, ...] = ("day", "id")
    write: Write = append_each

    def table(self) -> Path:
        return cached_table(self.name, self.generate, self.write)


def _keyed(
    payload: Callable[[Rng, int], Columns], rows_per_file: int, files: int = FILES_PER_TABLE
) -> Generate:
    def generate(rng: Rng) -> Iterator[pa.Table]:
        for _ in range(files):
            day = columns.dates(rng, rows_per_file)
            ids = columns.integers(rng, rows_per_file, 200_000)
            yield pa.table({"day": day, "id": ids, **payload(rng, rows_per_file)})

    return generate


def mixed(rng: Rng, rows: int, count: int) -> Columns:
    kinds: list[Callable[[], pa.Array]] = [
        lambda: columns.integers(rng, rows, 100),
        lambda: columns.labels(rng, rows, 20, "category-"),
        lambda: columns.prices(rng, rows),
        lambda: columns.integers(rng, rows, 1_000_000).cast(pa.int32()),
        lambda: columns.integers(rng, rows, 2).cast(pa.bool_()),
    ]
    return {f"c{number:03}": kinds[number % len(kinds)]() for number in range(count)}


def _wide(rng: Rng, rows: int) -> Columns:
    return mixed(rng, rows, 298)


def _null_heavy(rng: Rng, rows: int) -> Columns:
    dense = mixed(rng, rows, 30)
    shares = np.linspace(0.8, 0.99, len(dense))
    return {
        name: columns.with_nulls(rng, column, share)
        for (name, column), share in zip(dense.items(), shares, strict=True)
    }


def _nested(rng: Rng, rows: int) -> Columns:
    most = 5
    location = _struct(x=columns.doubles(rng, rows), y=columns.doubles(rng, rows))
    customer = _struct(
        city=columns.labels(rng, rows, 500, "city-"),
        location=columns.with_nulls(rng, location, 0.2),
    )
    items = _struct(
        sku=columns.labels(rng, rows * most, 5_000, "sku-"),
        quantity=columns.integers(rng, rows * most, 10),
        price=columns.prices(rng, rows * most),
    )
    attributes = pa.MapArray.from_arrays(
        columns.list_offsets(rng, rows, most),
        [f"key-{number % most}" for number in range(rows * most)],  # No map repeats a key.
        columns.integers(rng, rows * most, 1_000),
    )
    tags = columns.lists(rng, rows, most, columns.labels(rng, rows * most, 50, "tag-"))
    return {
        "customer": customer,
        "items": columns.lists(rng, rows, most, items),
        "tags": columns.with_nulls(rng, tags, 0.1),
        "attributes": attributes,
    }


def _struct(**fields: pa.Array) -> pa.Array:
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def _string_heavy(rng: Rng, rows: int) -> Columns:
    return {
        "token": columns.hex_tokens(rng, rows),
        "url": columns.labels(rng, rows, 1_000_000, "https://shop.example/catalogue/items/"),
        "agent": columns.labels(rng, rows, 300, "Mozilla/5.0 (X11; Linux x86_64) Build/"),
        "title": columns.sentences(rng, rows, 8),
        "body": columns.sentences(rng, rows, 60),
    }


def _narrow(rng: Rng, rows: int) -> Columns:
    return mixed(rng, rows, 4)


def _long_strings(rng: Rng, rows: int) -> Columns:
    return {"document": columns.sentences(rng, rows, 1_500)}


def _in_shops(rng: Rng, rows: int) -> Columns:
    return {"shop": columns.integers(rng, rows, 2_000), **_narrow(rng, rows)}


SHAPES = (
    Shape("flights", flight_pieces, keys=("date", "origin")),
    Shape("wide", _keyed(_wide, 1_000)),
    Shape("nested", _keyed(_nested, 12_000)),
    Shape("null-heavy", _keyed(_null_heavy, 30_000)),
    Shape("string-heavy", _keyed(_string_heavy, 5_000)),
    Shape("tiny-files", _keyed(_narrow, 100, files=20_000), write=commit_at_once),
)
# The first key is one to group by, and the second is a number.
EVERYDAY_SHAPES = (
    Shape("small", _keyed(_narrow, 200, files=10)),
    Shape("narrow", _keyed(_narrow, 100_000)),
    Shape("lineitem-1", partial(lineitem_pieces, 1), keys=KEYS),
    replace(SHAPES[0], keys=("origin", "distance")),
    *SHAPES[1:],
    Shape("long-strings", _keyed(_long_strings, 250)),
    Shape("partitions", _keyed(_in_shops, 300_000, files=3), write=partial(append_each, by="shop")),
    Shape(
        "row-groups",
        _keyed(_narrow, 500_000, files=4),
        write=partial(commit_at_once, row_group_size=500),
    ),
)
