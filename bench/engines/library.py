"""A peer as its worker process sees it."""

import os
import time
from abc import ABC, abstractmethod
from pathlib import Path

from bench.engines.interface import Run
from bench.job import Job, live_paths


class Library(ABC):
    """Subclasses take the number of threads, and start up when they are constructed."""

    def run(self, job: Job) -> Run:
        self.prepare(job)
        os.sync()
        start = time.perf_counter()
        self.rewrite(job)
        seconds = time.perf_counter() - start
        return Run(seconds, peak_resident_bytes(self.pid()), self.output(job))

    def prepare(self, job: Job) -> None:  # noqa: B027
        """Untimed."""

    @abstractmethod
    def rewrite(self, job: Job) -> None:
        """Timed."""

    def output(self, job: Job) -> list[Path]:
        return live_paths(job.table)

    def pid(self) -> int:
        """The process that does the work."""
        return os.getpid()

    def close(self) -> None:  # noqa: B027
        """Waits for any other process to end."""


def peak_resident_bytes(pid: int) -> int:
    # Unlike ru_maxrss, VmHWM starts from nothing at exec.
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
