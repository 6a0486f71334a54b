"""Tables and progress, as text and for a notebook."""

import html
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

_CUT_AT = 20
_QUIET_SECONDS = 0.5


def _cell(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_cell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_cell, value)) + "]"
    return str(value)


def text_table(names: Sequence[str], rows: Iterable[Iterable[object]], truncate: bool | int) -> str:
    """In the manner of Spark's `show`."""
    most = _CUT_AT if truncate is True else int(truncate)

    def shown(value: object) -> str:
        # Control characters would break the lines, or steer the terminal.
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in _cell(value))
        return text[: max(most - 3, 1)] + "..." if 0 < most < len(text) else text

    lines = [[shown(value) for value in row] for row in (names, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    align = str.rjust if most > 0 else str.ljust
    header, *body = ("|" + "|".join(map(align, line, widths, strict=True)) + "|" for line in lines)
    rule = "+" + "+".join("-" * width for width in widths) + "+"
    return "\n".join([rule, header, rule, *body, rule])


def html_table(names: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    def line(tag: str, values: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(_cell(v))}</{tag}>" for v in values) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', names)}</thead><tbody>{body}</tbody></table>"


class NotebookProgress:
    """A bar that appears only in a notebook, and only for work that takes a while."""

    def __init__(self, label: str) -> None:
        ipython = sys.modules.get("IPython")
        self._is_on = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
        self._label = label
        self._due = time.monotonic() + _QUIET_SECONDS
        self._handle: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)

    def show(self, share: float) -> None:
        if not self._is_on or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _QUIET_SECONDS / 2
        # Without a value, the bar shows only that work goes on.
        bar = (
            f'<progress value="{share:.3f}"></progress> {share:.0%}'
            if share
            else "<progress></progress>"
        )
        content = {"text/html": f"{self._label} {bar}", "text/plain": f"{self._label} {share:.0%}"}
        if self._handle is None:
            self._handle = sys.modules["IPython.display"].display(
                content, raw=True, display_id=True
            )
        else:
            self._handle.update(content, raw=True)
