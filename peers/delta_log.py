"""A minimal reader of a Delta log that shares no code with any engine under test."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

Action = dict[str, Any]


def commit_path(table: Path, version: int) -> Path:
    return table / "_delta_log" / f"{version:020}.json"


def read_commit(path: Path) -> list[Action]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line]


def commits(table: Path) -> list[list[Action]]:
    """The actions of every version, oldest first.

    Checkpoints are ignored, so all JSON commits must still be there; raises ValueError if not.
    """
    files = sorted((table / "_delta_log").glob("[0-9]" * 20 + ".json"))
    if not files or int(files[-1].stem) != len(files) - 1:
        raise ValueError(f"{table} has no unbroken run of JSON commits from version 0")
    return [read_commit(file) for file in files]


def apply_commit(live: dict[str, Action], actions: list[Action]) -> None:
    """Brings the live add actions, by their paths, past one commit."""
    # Removes go first: a new deletion vector removes and adds one path, in either order.
    for action in actions:
        if "remove" in action:
            live.pop(unquote(action["remove"]["path"]), None)
    for action in actions:
        if add := action.get("add"):
            live[unquote(add["path"])] = {**add, "stats": json.loads(add.get("stats") or "null")}


def live_files(table: Path) -> list[Action]:
    """The newest version's add actions, with `stats` parsed to a dict (None if absent)."""
    live: dict[str, Action] = {}
    for actions in commits(table):
        apply_commit(live, actions)
    return list(live.values())


def data_path(table: Path, add: Action) -> Path:
    """Where the file of an add action with a relative path is."""
    return table / unquote(add["path"])
