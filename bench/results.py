"""What a suite finds, as plain data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Output:
    files: int
    total_bytes: int
    rows_match: bool


@dataclass(frozen=True)
class Timing:
    engine: str
    output: Output
    seconds: float
    peak_bytes: int
    seconds_by_run: list[float]


@dataclass(frozen=True)
class Scan:
    """Mean shares of all rows that lie in files which a point filter cannot skip."""

    engine: str
    output: Output
    one_key: float
    all_keys: float
    by_key: dict[str, float]


@dataclass(frozen=True)
class History:
    """Of many rounds of a write and an OPTIMIZE. The scan is the mean over their second half."""

    engine: str
    output: Output
    rewrites: float
    scan: float
    scan_against_fresh: float


@dataclass(frozen=True)
class Written:
    """A table from memory: the share of its cells in long runs, and the time to write and query."""

    engine: str
    output: Output
    long_runs: float
    seconds: float | None = None
    query_seconds: float | None = None


@dataclass(frozen=True)
class Queried:
    """A table as an engine has laid it out, and the seconds that a reader takes for each query."""

    engine: str
    output: Output
    seconds: dict[str, float]


@dataclass(frozen=True)
class Failure:
    engine: str
    reason: str
    is_ours: bool


@dataclass(frozen=True)
class Check:
    what: str
    value: float
    relation: Literal[">=", "<="]
    must: float
    goal: float | None = None
    unit: str = "x"

    def reaches(self, figure: float) -> bool:
        return self.value >= figure if self.relation == ">=" else self.value <= figure


Result = Timing | Scan | History | Written | Queried | Failure


@dataclass(frozen=True)
class Section:
    title: str
    results: list[Result]
    checks: list[Check]
    notes: tuple[str, ...] = ()

    def is_sound(self) -> bool:
        """False on wrong rows or a failure of ours. A missed figure or a failed peer is sound."""
        return all(
            not result.is_ours if isinstance(result, Failure) else result.output.rows_match
            for result in self.results
        )
