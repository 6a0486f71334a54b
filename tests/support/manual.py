"""The examples in the README and the docs."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.cli import LAKETILE

ROOT = Path(__file__).parents[2]


def examples(page, *languages):
    """Each block of those languages, as its language and its text."""
    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
    )
    return [block for block in blocks if block[0] in languages]


def example(page, language):
    ((_, text),) = examples(page, language)
    return text


def in_shell(script, folder, **variables):
    """What it prints. Each of its commands must succeed."""
    path = f"{Path(LAKETILE).parent}:{os.environ['PATH']}"
    finished = subprocess.run(
        ["sh", "-c", script if script.startswith("#!") else f"set -e\n{script}"],
        cwd=folder,
        env={**os.environ, "PATH": path, **variables},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def without_schedule(cron_line):
    return cron_line.split(" ", 5)[5]
