"""Writes deletion vectors by the letter of the Delta protocol and of the Roaring format."""

import itertools
import struct
import uuid
import zlib
from collections.abc import Collection
from pathlib import Path

from peers.delta_log import Action

_Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def z85(data: bytes) -> str:
    words = struct.iter_unpack(">I", data + b"\0" * (-len(data) % 4))
    return "".join(_Z85[word // 85**power % 85] for (word,) in words for power in range(4, -1, -1))


def _container(values: list[int]) -> bytes:
    if len(values) <= 4096:
        return struct.pack(f"<{len(values)}H", *values)
    return sum(1 << value for value in values).to_bytes(8192, "little")


def _roaring(positions: Collection[int]) -> bytes:
    groups = itertools.groupby(sorted(positions), lambda position: position >> 16)
    lows = {key: [position & 0xFFFF for position in group] for key, group in groups}
    containers = [_container(values) for values in lows.values()]
    offsets = itertools.accumulate(map(len, containers), initial=8 + 8 * len(lows))
    header = struct.pack("<II", 12346, len(lows))
    header += b"".join(struct.pack("<HH", key, len(values) - 1) for key, values in lows.items())
    header += struct.pack(f"<{len(lows)}I", *itertools.islice(offsets, len(lows)))
    return header + b"".join(containers)


def serialize(positions: Collection[int], native: bool = False) -> bytes:
    bitmap = _roaring(positions)
    if native:
        return struct.pack("<III", 1681511376, 1, len(bitmap)) + bitmap
    return struct.pack("<IQI", 1681511377, 1, 0) + bitmap


def inline(positions: Collection[int], native: bool = False) -> Action:
    data = serialize(positions, native)
    place = {"storageType": "i", "pathOrInlineDv": z85(data)}
    return {**place, "sizeInBytes": len(data), "cardinality": len(positions)}


def on_disk(
    table: Path, positions: Collection[int], folder: str = "", absolute: bool = False
) -> tuple[Action, Path]:
    """The descriptor, and the file that it names."""
    data, name = serialize(positions), uuid.uuid4()
    path = table / folder / f"deletion_vector_{name}.bin"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\1" + struct.pack(f">I{len(data)}sI", len(data), data, zlib.crc32(data)))
    place = {"storageType": "u", "pathOrInlineDv": folder + z85(name.bytes), "offset": 1}
    if absolute:
        place |= {"storageType": "p", "pathOrInlineDv": path.as_uri()}
    return {**place, "sizeInBytes": len(data), "cardinality": len(positions)}, path
