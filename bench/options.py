"""The command line's choices that every suite follows."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    runs: int
    threads: int
    peers: tuple[str, ...]
    only: str = ""

    def wants(self, table: str, job: str) -> bool:
        return re.search(self.only, f"{table}: {job}") is not None
