"""The package's functions, and how they get on with their process."""

import inspect
import re
import signal
import sys
import threading
import time
from types import SimpleNamespace

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from IPython.core.formatters import DisplayFormatter

import laketile
from peers.delta_log import commits
from tests.support import tables
from tests.support.checks import read_with_delta_rs, unlogged_files
from tests.support.cli import output
from tests.support.writes import counted, orders, sales

ROWS = pa.table({"id": [1, 2, 3], "name": ["a", None, "a long name, past twelve bytes"]})
SOURCES = {
    "table": lambda: ROWS,
    "reader": lambda: ROWS.to_reader(1),
    "batches": lambda: iter(ROWS.to_batches(2)),
    "pandas": lambda: ROWS.to_pandas().iloc[[2, 0, 1]].astype({"name": "category"}),
    "pandas index": lambda: ROWS.to_pandas().set_index("id"),
    "pandas chunks": lambda: (pd.DataFrame([row]) for row in ROWS.to_pylist()),
    "polars": lambda: pl.DataFrame(ROWS).cast({"name": pl.Categorical}),
    "polars lazy": lambda: pl.DataFrame(ROWS).lazy(),
    "duckdb": lambda: duckdb.connect().from_arrow(ROWS),
}


@pytest.mark.parametrize("source", SOURCES)
def test_it_takes_and_gives_each_library_s_rows(table, source):
    laketile.write(table, SOURCES[source]())
    assert sorted(laketile.read(table).columns) == ["id", "name"]
    assert counted(read_with_delta_rs(table).select(["id", "name"])) == counted(ROWS)
    frame = laketile.read(table, columns="id,name")
    assert counted(pa.table(frame)) == counted(pl.DataFrame(frame).to_arrow()) == counted(ROWS)
    assert duckdb.connect().sql("SELECT sum(id) FROM frame").fetchall() == [
        (frame.toPandas()["id"].sum(),)
    ]


def test_a_table_can_be_overwritten_with_a_query_of_itself(table):
    laketile.write(table, orders())
    frame = laketile.read(table)
    laketile.write(table, duckdb.connect().from_arrow(frame).filter("id < 10"), mode="overwrite")
    assert read_with_delta_rs(table).num_rows == 10


def test_a_stream_that_has_been_read_empties_no_table(tmp_path):
    frame = laketile.Session(tmp_path).createDataFrame(ROWS.to_reader())
    DisplayFormatter().format(frame)
    frame.write.saveAsTable("t")
    with pytest.raises(ValueError, match="has been read"):
        frame.write.mode("overwrite").saveAsTable("t")
    assert read_with_delta_rs(tmp_path / "Tables/dbo/t").num_rows == 3


def test_each_command_is_a_function_with_its_flags_as_keywords():
    commands = re.findall(r"^  ([a-z][a-z-]+) ", output("--help").partition("ubcommands")[2], re.M)
    assert len(commands) > 10
    for command in commands:
        flags = set(re.findall(r"^ +(?:-\w,)?--([a-z-]+)", output(command, "--help"), re.M))
        flags -= {
            "help",
            "json",
            "conf",
            "threads",
            "memory-limit",
            "storage-option",
            "check",
            "none",
        }
        keywords = inspect.signature(getattr(laketile, command.replace("-", "_"))).parameters
        assert {flag.replace("-", "_").replace("property", "properties") for flag in flags} <= set(
            keywords
        )


def test_functions_return_the_json_and_print_the_words(table, tmp_path):
    tables.create_with_statistics(table, tables.orders())
    assert laketile.cluster_by(table, ["day"], portable=True)["portable"]
    assert laketile.health(tmp_path)[0]["FileCount"] == 8
    result = laketile.optimize(
        table, target_file_size="64m", threads=1, conf={"laketile.clustering.layout": "hilbert"}
    )
    assert (result["numFilesRemoved"], result["layout"]) == (8, "hilbert")
    assert (
        DisplayFormatter().format(result)[0]["text/plain"].startswith(f"Clustered {table} by day")
    )
    assert laketile.maintain(table, vacuum=True, max_time="1m")["tables"][0]["outcome"] == "healthy"
    assert laketile.purge(table)["version"] is None
    assert laketile.checkpoint(table)["isNew"]
    assert "Wrote" in str(laketile.report(table, tmp_path / "-report.html"))
    assert laketile.vorder(tables.live_paths(table)[0], tmp_path / "v.parquet")["numRows"] == 8000
    assert laketile.cluster_by(table, None)["clusteringColumns"] == []
    assert "CLUSTER BY" in output("history", table)


def test_errors_have_their_code(table, tmp_path):
    laketile.write(table, ROWS)
    with pytest.raises(laketile.LaketileError, match="cannot be 'big'") as raised:
        laketile.optimize(table, target_file_size="big")
    assert raised.value.code == "INVALID_OPTION"
    with pytest.raises(TypeError, match="no keyword 'dryrun'"):
        laketile.vacuum(table, dryrun=True)
    with pytest.raises(TypeError, match="no keyword 'filter'"):
        laketile.read(table, filter="id = 1")
    with pytest.raises(TypeError, match="holds no Arrow rows"):
        laketile.write(table, {"id": [1]})
    (tmp_path / "broken/_delta_log").mkdir(parents=True)
    with pytest.raises(laketile.LaketileError, match="broken") as raised:
        laketile.maintain(tmp_path)
    assert len(raised.value.result["tables"]) == 2


def test_what_a_generator_raises_comes_back_and_nothing_is_committed(table):
    def failing():
        yield from (sales(seed=seed) for seed in range(40))
        raise KeyboardInterrupt

    laketile.write(table, sales())
    with pytest.raises(KeyboardInterrupt):
        laketile.write(table, failing(), memory_limit="64m")
    assert (len(commits(table)), unlogged_files(table)) == (1, set())


SLOW = {"threads": 1, "conf": {"spark.sql.parquet.compression.codec": "gzip"}}


@pytest.fixture
def fragmented(table):
    tables.create(table, tables.orders(files=10, rows=200_000))
    return table


def test_other_threads_run_meanwhile_and_ctrl_c_is_heard(fragmented):
    def interrupt():
        while not unlogged_files(fragmented):
            time.sleep(0.005)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        laketile.optimize(fragmented, **SLOW)
    signal.signal(signal.SIGINT, previous)
    assert (len(commits(fragmented)), unlogged_files(fragmented)) == (1, set())


def test_a_notebook_gets_a_progress_bar_that_goes_away(fragmented, monkeypatch):
    shown = []

    def display(content, **_):
        shown.append(content["text/html"])
        return SimpleNamespace(update=display)

    monkeypatch.setattr("laketile._display._QUIET_SECONDS", 0)
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr(sys.modules["IPython.display"], "display", display)
    laketile.optimize(fragmented, target_file_size="4m", **SLOW)
    shares = [float(share) for share in re.findall(r'value="([\d.]+)"', "".join(shown))]
    assert (len(set(shares)) > 1, shares, shown[-1]) == (True, sorted(shares), "")


def test_rows_are_shown_as_text(table, capsys):
    laketile.write(table, pa.table({"<b>": ["<script>", "a\x1b[2J", None] * 10}))
    frame = laketile.read(table)
    page = DisplayFormatter().format(frame)[0]["text/html"]
    assert ("&lt;script&gt;" in page, "<script>" in page or "<b>" in page) == (True, False)
    frame.show(3)
    assert capsys.readouterr().out.splitlines() == [
        *(
            "+--------+",
            "|     <b>|",
            "+--------+",
            "|<script>|",
            "|a\\x1b[2J|",
            "|    NULL|",
            "+--------+",
        ),
        "only showing top 3 rows",
    ]
