"""Tables of a given size along each axis."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import pyarrow as pa

from bench.inputs import columns
from bench.inputs.shapes import mixed
from bench.inputs.store import Rng, cached_table
from peers import log_writer


@dataclass(frozen=True)
class Size:
    """Each commit adds `files` files of `rows` rows to each partition."""

    rows: int = 100
    files: int = 1
    columns: int = 6
    partitions: int = 1
    commits: int = 1

    @property
    def all_rows(self) -> int:
        return self.rows * self.files * self.partitions * self.commits

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {axis}" for axis, count in asdict(self).items() if count > 1)


def sized_table(size: Size) -> Path:
    def generate(rng: Rng) -> Iterator[pa.Table]:
        for _ in range(size.all_rows // size.rows):
            keys = {
                "day": columns.dates(rng, size.rows),
                "id": columns.integers(rng, size.rows, 200_000),
            }
            yield pa.table(keys | mixed(rng, size.rows, size.columns - len(keys)))

    def write(table: Path, pieces: Iterable[pa.Table]) -> None:
        shops = ["shop"] if size.partitions > 1 else []
        actions = []
        for number, piece in enumerate(pieces):
            if number == 0:
                schema = pa.schema([*piece.schema, *((shop, pa.int64()) for shop in shops)])
                log_writer.commit(table, log_writer.protocol(), log_writer.metadata(schema, shops))
            partition = dict.fromkeys(shops, str(number % size.partitions))
            fields = {"stats": log_writer.statistics(piece.select(range(6)))}
            folder = f"shop={partition['shop']}" if shops else ""
            actions.append(log_writer.add(table, piece, partition, folder, fields))
            if len(actions) == size.files * size.partitions:
                log_writer.commit(table, *actions, version=(number + 1) // len(actions))
                actions.clear()

    return cached_table("sized-" + "-".join(map(str, astuple(size))), generate, write)
