"""The least that a rewrite can take: to decompress its input's pages, and compress its output's."""

import ctypes
import ctypes.util
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# The types of Thrift's compact protocol that a page's header uses.
_STOP, _INTEGERS, _BYTES, _STRUCT = 0, (4, 5, 6), 8, 12


def floor_seconds(
    inputs: Iterable[Path], outputs: Iterable[Path], runs: int
) -> tuple[float, float]:
    """On one thread and in memory, each with the faster of Arrow's Snappy and the system's."""
    arrow = pa.Codec("snappy")
    stored = [page for path in inputs for page in _pages(path)]
    plain = [arrow.decompress(*page, asbytes=True) for path in outputs for page in _pages(path)]
    system = ctypes.CDLL(ctypes.util.find_library("snappy"))
    room = ctypes.create_string_buffer(2 * max(*map(len, plain), *(size for _, size in stored)))

    def call(function: Callable[..., int], page: bytes) -> None:
        size = ctypes.c_size_t(len(room))
        if function(page, ctypes.c_size_t(len(page)), room, ctypes.byref(size)) != 0:
            raise ValueError("Snappy has refused a page")

    def fastest(pages: list[bytes], *ways: Callable[[int, bytes], object]) -> float:
        def once(way: Callable[[int, bytes], object]) -> float:
            start = time.perf_counter()
            for number, page in enumerate(pages):
                way(number, page)
            return time.perf_counter() - start

        return min(statistics.median(once(way) for _ in range(runs)) for way in ways)

    return (
        fastest(
            [page for page, _ in stored],
            lambda number, page: arrow.decompress(page, stored[number][1]),
            lambda _, page: call(system.snappy_uncompress, page),
        ),
        fastest(
            plain,
            lambda _, page: arrow.compress(page),
            lambda _, page: call(system.snappy_compress, page),
        ),
    )


def _pages(path: Path) -> Iterator[tuple[bytes, int]]:
    """Each V1 or dictionary page as it is stored, and its size once decompressed."""
    footer, file = pq.read_metadata(path), BytesIO(path.read_bytes())
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            while file.tell() < start + chunk.total_compressed_size:
                _, size, stored_size, *_ = _integers_of_struct(file)
                yield file.read(stored_size), size


def _integers_of_struct(file: BytesIO) -> list[int]:
    integers = []
    while (kind := file.read(1)[0] % 16) != _STOP:
        if kind in _INTEGERS:
            integers.append(_varint(file) // 2)
        elif kind == _BYTES:
            file.read(_varint(file))
        elif kind == _STRUCT:
            _integers_of_struct(file)
    return integers


def _varint(file: BytesIO) -> int:
    byte = file.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * _varint(file)
