"""What laketile raises and warns of."""

from typing import Any


class LaketileError(Exception):
    """Reads "CODE: cause. Next step." """

    result: Any = None
    """Where some tables of a lakehouse failed, what became of all of them."""

    @property
    def code(self) -> str:
        """Stable, such as "COMMIT_CONFLICT"."""
        return str(self).partition(":")[0]


class LaketileWarning(UserWarning):
    """The work is done, with something that you should know."""


class Refusal(Exception):
    """How the package's own parts fail toward the engine, which makes a LaketileError of it."""

    def __init__(self, code: str, cause: str, advice: str = "") -> None:
        super().__init__(code, cause, advice)
        self.code = code
        self.parts = (code, cause, advice)
