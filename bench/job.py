"""The work that every engine is given alike."""

from dataclasses import dataclass
from pathlib import Path

from peers.delta_log import data_path, live_files


@dataclass(frozen=True)
class Delete:
    where: str


@dataclass(frozen=True)
class Update:
    column: str
    value: str
    where: str


@dataclass(frozen=True)
class Merge:
    """Updates the rows that match on the keys, and inserts the others."""

    source: Path
    keys: tuple[str, ...]

    @property
    def on(self) -> str:
        return " AND ".join(f"t.{key} = s.{key}" for key in self.keys)


Change = Delete | Update | Merge


@dataclass(frozen=True)
class Job:
    table: Path
    keys: tuple[str, ...]  # Empty for compaction.
    target_bytes: int
    same_rows_as: Path | None = None  # For a table whose files alone do not tell its rows.
    change: Change | None = None  # In place of a rewrite.
    url: str | None = None  # Of a copy on an object store, which is then the one to rewrite.
    storage_options: dict[str, str] | None = None


def live_paths(table: Path) -> list[Path]:
    return [data_path(table, add) for add in live_files(table)]


def live_bytes(table: Path) -> int:
    return sum(add["size"] for add in live_files(table))
