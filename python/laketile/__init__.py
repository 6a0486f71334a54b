"""Keeps Delta Lake tables fast without a cluster."""

import os

from laketile._engine import core

# The launcher imports this package too, and should not wait for any of these.
lazy from laketile import spark as spark
lazy from laketile.commands import (
    checkpoint,
    cluster_by,
    demo,
    detail,
    health,
    history,
    maintain,
    optimize,
    purge,
    quality,
    read,
    report,
    sql,
    vacuum,
    vorder,
    write,
)
lazy from laketile.errors import LaketileError, LaketileWarning
lazy from laketile.frame import DataFrame
lazy from laketile.session import Session
lazy from laketile.tables import DeltaTable

__all__ = [
    "DataFrame",
    "DeltaTable",
    "LaketileError",
    "LaketileWarning",
    "Session",
    "__version__",
    "checkpoint",
    "cluster_by",
    "cmake_prefix",
    "demo",
    "detail",
    "health",
    "history",
    "maintain",
    "optimize",
    "purge",
    "quality",
    "read",
    "report",
    "sql",
    "vacuum",
    "vorder",
    "write",
]

__version__: str = core.version


def cmake_prefix() -> str:
    """The CMAKE_PREFIX_PATH under which `find_package(laketile)` finds the C++ library."""
    return os.path.dirname(__file__)
