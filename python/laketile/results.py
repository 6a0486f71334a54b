"""What a command returns: its JSON as plain data, which prints as its words do."""

import html
from typing import Any


class _Described:
    text: str

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text.rstrip())}</pre>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))


class Result(_Described, dict[str, Any]):
    def __init__(self, values: dict[str, Any], text: str) -> None:
        dict.__init__(self, values)
        self.text = text


class Results(_Described, list[dict[str, Any]]):
    def __init__(self, values: list[dict[str, Any]], text: str) -> None:
        list.__init__(self, values)
        self.text = text
