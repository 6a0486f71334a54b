"""Tables that are only a log, of any size, for the commands that open no data file."""

import json
import uuid

import pyarrow as pa

from peers import deletion_vectors, log_writer

MIB = 2**20
SCHEMA = pa.schema([("x", pa.int64()), ("y", pa.int64()), ("part", pa.string())])
WHOLE = (0, 999_999)


def file(size=128 * MIB, rows=1_000_000, x=WHOLE, y=WHOLE, deleted=0, part=None, **fields):
    bounds = {name: ends for name, ends in (("x", x), ("y", y)) if ends}
    stats = {
        "numRecords": rows,
        "minValues": {name: ends[0] for name, ends in bounds.items()},
        "maxValues": {name: ends[1] for name, ends in bounds.items()},
    }
    fields = {"stats": json.dumps(stats), **fields}
    if deleted:
        fields["deletionVector"] = {**deletion_vectors.inline([0]), "cardinality": deleted}
    if part is not None:
        fields["partitionValues"] = {"part": str(part)}
    return log_writer.add_action(f"{uuid.uuid4()}.parquet", size, **fields)


def clustered(batch=None, cube="open", keys=("x", "y"), target=None, **options):
    """`batch` marks it as ours."""
    tags = {"ZCUBE_ID": cube, "ZCUBE_ZORDER_BY": json.dumps(keys)}
    tags |= {"LAKETILE_BATCH": str(batch)} if batch is not None else {}
    tags |= {"OPTIMIZE_TARGET_SIZE": str(target)} if target else {}
    return file(tags=tags, **options)


def grid(side, batch, **options):
    """The tiles of one layout."""
    step = 1_000_000 // side
    ranges = [(cell * step, (cell + 1) * step - 1) for cell in range(side)]
    return [clustered(batch, x=x, y=y, **options) for x in ranges for y in ranges]


def create(table, files, keys=None, properties=None, partitioned=False):
    properties = {**({"laketile.clusterBy": keys} if keys else {}), **(properties or {})}
    metadata = log_writer.metadata(SCHEMA, ["part"] if partitioned else [], properties)
    log_writer.commit(table, log_writer.protocol(["deletionVectors"]), metadata, *files)
    return table
