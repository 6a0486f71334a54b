"""Runs each file of tests/sql in a lakehouse of its own.

A file is blocks with blank lines between them. Each block is one run of `laketile sql`, and its
lines that start with `-->` are what that prints. A first line `--: FLAGS` gives it flags.
LAKETILE_RECORD=1 writes the files anew, for you to check the difference.
"""

import os
import re
from pathlib import Path

import pytest

from tests.support.cli import contents, run

FILES = sorted((Path(__file__).parent / "sql").glob("*.sql"))
PRINTED = "-->"
VARYING = {
    r"in \d+\.\d s": "in <time>",
    r"[\d.]+ (KiB|MiB|B)\b": "<size>",
    r"\d{4}-\d\d-\d\dT[\d:.]+Z": "<instant>",
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "<uuid>",
    r"(FileSizeInBytes\W+)\d+": r"\1<size>",
    r"time +operation": "time   operation",
    r"day=\d/part-\d+": "<part>",
    r" +<size>": " <size>",
}


def run_block(block, lakehouse):
    given = [line for line in block.splitlines() if not line.startswith(PRINTED)]
    flags = given[0].split()[1:] if given[0].startswith("--:") else []
    before = contents(lakehouse)
    finished = run("sql", *flags, input="\n".join(given), cwd=lakehouse)
    if "--dry-run" in flags or (finished.returncode and "before it stand" not in finished.stderr):
        assert contents(lakehouse) == before, block
    text = finished.stdout + finished.stderr
    if finished.returncode:
        text += f"exit {finished.returncode}"
    for pattern, stand_in in VARYING.items():
        text = re.sub(pattern, stand_in, text)
    return "\n".join([*given, *(f"{PRINTED} {line}".rstrip() for line in text.splitlines())])


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_statements_print_what_their_file_says(path, tmp_path):
    lakehouse = tmp_path / "shop.Lakehouse"
    lakehouse.mkdir()
    blocks = path.read_text().strip().split("\n\n")
    actual = "\n\n".join(run_block(block, lakehouse) for block in blocks) + "\n"
    if os.environ.get("LAKETILE_RECORD"):
        path.write_text(actual)
    assert actual.splitlines() == path.read_text().splitlines()
