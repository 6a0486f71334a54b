"""The launcher of the command line."""

import os
import sys

from laketile._engine import core

# A command on a local table waits for none of it.
lazy from laketile._bucket import Bucket

_buckets: dict[str, object] = {}


def _connect(bucket: str, options: dict[str, str]) -> object:
    if bucket not in _buckets:
        _buckets[bucket] = Bucket(bucket, options, None)
    return _buckets[bucket]


def main() -> int:
    exit_code: int = core.main([os.fsencode(argument) for argument in sys.argv[1:]], _connect)
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
