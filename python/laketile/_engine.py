"""Loads the native module, without the cost of importing pyarrow."""

import ctypes
import os
from importlib import import_module
from importlib.machinery import PathFinder


def _load_arrow() -> None:
    """Loads Arrow and Parquet from pyarrow's folder, which need not lie beside this package."""
    spec = PathFinder.find_spec("pyarrow")
    if spec is None or spec.origin is None:
        raise ImportError("laketile needs the pyarrow package; install laketile again with pip")
    folder = os.path.dirname(spec.origin)
    for name in os.listdir(folder):
        if name.startswith(("libparquet.so.", "libarrow_acero.so.")):
            ctypes.CDLL(os.path.join(folder, name))


_load_arrow()
core = import_module("laketile._core")
