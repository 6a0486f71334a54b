"""Prints results as tables, and saves them as JSON."""

import json
import os
import platform
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from bench.options import Options
from bench.paths import RESULTS_DIR
from bench.results import Check, Failure, History, Queried, Scan, Section, Timing, Written

_PEER_PACKAGES = ("duckdb", "deltalake", "pyspark")


def format_section(section: Section) -> str:
    finished = [result for result in section.results if not isinstance(result, Failure)]
    failures = [result for result in section.results if isinstance(result, Failure)]
    lines = _table([_result_cells(result) for result in finished])
    lines += [f"{failure.engine} FAILED: {failure.reason}" for failure in failures]
    lines += section.notes
    if section.checks:
        lines += ["", *_table([_check_cells(check) for check in section.checks])]
    return "\n".join([section.title, *(f"  {line}".rstrip() for line in lines), ""])


def format_summary(sections: Sequence[Section]) -> str:
    checks = [(section, check) for section in sections for check in section.checks]
    missed = [(section, check) for section, check in checks if not check.reaches(check.must)]
    lines = [f"{len(checks) - len(missed)} of {len(checks)} figures met"]
    lines += [f"MISSED {check.what} on {section.title}" for section, check in missed]
    lines += [f"FAILED {section.title}" for section in sections if not section.is_sound()]
    return "\n".join(lines)


def save(started: datetime, options: Options, sections: Sequence[Section]) -> Path:
    document = {
        "started": started.isoformat(timespec="seconds"),
        "machine": {"platform": platform.platform(), "cpus": os.cpu_count()},
        "versions": {package: version(package) for package in _PEER_PACKAGES},
        "options": asdict(options),
        "sections": [
            {
                **asdict(section),
                "checks": [
                    {**asdict(check), "met": check.reaches(check.must)} for check in section.checks
                ],
            }
            for section in sections
        ],
    }
    RESULTS_DIR.mkdir(parents=True, exist_ok=True)
    path = RESULTS_DIR / f"{started:%Y%m%dT%H%M%SZ}.json"
    path.write_text(json.dumps(document, indent=2) + "\n")
    return path


def _result_cells(result: Timing | Scan | History | Written | Queried) -> dict[str, str]:
    if isinstance(result, Timing):
        figures = {"seconds": f"{result.seconds:.2f}", "peak MB": f"{result.peak_bytes / 1e6:,.0f}"}
    elif isinstance(result, Written):
        times = {"write ms": result.seconds, "query ms": result.query_seconds}
        figures = {name: f"{1000 * each:.1f}" if each else "" for name, each in times.items()}
        figures |= {
            "long runs": f"{result.long_runs:.0%}",
            "bytes": f"{result.output.total_bytes:,}",
        }
    elif isinstance(result, Queried):
        figures = {f"{name}, ms": f"{1000 * each:.1f}" for name, each in result.seconds.items()}
    elif isinstance(result, History):
        figures = {
            "rewrites": f"{result.rewrites:.2f}",
            "one key": f"{result.scan:.2%}",
            "against FULL": f"{result.scan_against_fresh:.2f}x",
        }
    else:
        shares = {"one key": result.one_key, "all keys": result.all_keys, **result.by_key}
        figures = {name: f"{share:.2%}" for name, share in shares.items()}
    return {
        "engine": result.engine,
        **figures,
        "files": f"{result.output.files:,}",
        "output MB": f"{result.output.total_bytes / 1e6:,.1f}",
        "rows": "same" if result.output.rows_match else "WRONG",
    }


def _check_cells(check: Check) -> dict[str, str]:
    def verdict(figure: float, if_short: str) -> str:
        outcome = "met" if check.reaches(figure) else if_short
        return f"{check.relation} {figure:g}{check.unit} {outcome}"

    return {
        "figure": check.what,
        "laketile": f"{check.value:.2f}{check.unit}",
        "must": verdict(check.must, "MISSED"),
        "goal": "" if check.goal is None else verdict(check.goal, "missed"),
    }


def _table(records: Sequence[dict[str, str]]) -> list[str]:
    """Aligned lines under a header, without the columns that are empty throughout."""
    if not records:
        return []
    names = [name for name in records[0] if any(record[name] for record in records)]
    rows = [names, *([record[name] for name in names] for record in records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "   ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
        for label, *cells in rows
    ]
