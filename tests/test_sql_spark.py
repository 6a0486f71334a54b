"""The same statements here and on Delta Spark."""

from collections import Counter

import pytest

from laketile import Session
from peers.delta_log import commits
from tests.support.checks import read_with_delta_rs, row_texts, unlogged_files
from tests.support.spark_checks import forget, name_of, rows_of
from tests.support.statements import COLUMNS, NAMES, Statements

VECTORS = "'delta.enableDeletionVectors' = true"
MAPPED = "'delta.columnMapping.mode' = 'name'"
KINDS = {
    "rewritten": ("", []),
    "partitioned": ("PARTITIONED BY (part)", [VECTORS]),
    "clustered": ("CLUSTER BY (day, id)", [VECTORS, "'delta.enableRowTracking' = true"]),
    "mapped": ("PARTITIONED BY (day)", [MAPPED, "'delta.parquet.vorder.enabled' = true"]),
}


def create(kind):
    clauses, properties = KINDS[kind]
    listed = ", ".join(["'delta.enableChangeDataFeed' = true", *properties])
    return f"CREATE TABLE {{table}} ({COLUMNS}) USING delta {clauses} TBLPROPERTIES ({listed})"


def feed(spark, table, steps):
    """The changes of each step, as Spark reads them. `steps` has the step of each version."""
    changes = spark.read.format("delta").options(readChangeFeed=True, startingVersion=0)
    rows = changes.load(str(table)).select(*NAMES, "_change_type", "_commit_version").collect()
    return Counter((steps[row[-1]], repr(row[:-1])) for row in rows)


def run_both(spark, tmp_path, kind, seed, count):
    random = Statements(seed)
    statements = [create(kind), random.insert(30), random.insert(30)]
    statements += [random.next() for _ in range(count)]
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    steps = {ours: {}, theirs: {}}
    spark.conf.set("spark.databricks.delta.allowArbitraryProperties.enabled", "true")
    for step, statement in enumerate(statements):
        counts = {}
        for engine, table in ((Session(), ours), (spark, theirs)):
            counts[table] = engine.sql(statement.format(table=name_of(table))).collect()
            steps[table].setdefault(len(commits(table)) - 1, step)
        if statement.startswith(("MERGE", "UPDATE", "DELETE")) and counts[theirs][0][0] >= 0:
            assert dict(counts[ours][0]) == counts[theirs][0].asDict(), statement
    forget(spark)
    actual, expected = (feed(spark, table, steps[table]) for table in (ours, theirs))
    assert actual == expected, statements[min((actual - expected) + (expected - actual))[0]]
    assert rows_of(spark, ours) == rows_of(spark, theirs)
    assert rows_of(spark, ours)
    assert not unlogged_files(ours) - set(ours.glob("_change_data/**/*.parquet"))
    read = [Session().sql(f"SELECT * FROM {name_of(table)}").toArrow() for table in (ours, theirs)]
    assert Counter(row_texts(read[:1])) == Counter(row_texts(read[1:]))
    if kind in ("rewritten", "partitioned"):
        assert Counter(row_texts([read_with_delta_rs(ours)])) == Counter(row_texts(read[1:]))


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_random_changes_leave_the_rows_and_the_change_feed_of_spark(spark, tmp_path, seed, kind):
    run_both(spark, tmp_path, kind, seed, 8)


@pytest.mark.soak
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(100, 103))
def test_long_runs_of_random_changes(spark, tmp_path, seed, kind):
    run_both(spark, tmp_path, kind, f"{seed}{kind}", 25)


@pytest.mark.parametrize("vectors", ["true", "false"])
def test_a_changed_row_keeps_its_id_and_takes_the_version(spark, table, vectors):
    name = name_of(table)
    Session().sql(
        f"CREATE TABLE {name} TBLPROPERTIES (delta.enableRowTracking = true, "
        f"delta.enableDeletionVectors = {vectors}) AS SELECT id, 0 AS n FROM range(10)"
    )

    def tracked():
        forget(spark)
        query = f"SELECT id, _metadata.row_id, _metadata.row_commit_version FROM {name}"
        return {id: (row_id, version) for id, row_id, version in spark.sql(query).collect()}

    expected = tracked()
    Session().sql(
        f"UPDATE {name} SET n = 1 WHERE id < 3; DELETE FROM {name} WHERE id IN (1, 5);"
        f"MERGE INTO {name} t USING (VALUES (2), (7), (10)) s (id) ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET n = 2 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"
    )
    actual = tracked()
    new_id, version = actual.pop(10)
    assert new_id not in {row_id for row_id, _ in expected.values()}
    assert version == 3
    del expected[1], expected[5]
    expected |= {id: (expected[id][0], version) for id, version in {0: 1, 2: 3, 7: 3}.items()}
    assert actual == expected


def test_each_engine_goes_on_from_the_deletion_vectors_of_the_other(spark, table):
    name = name_of(table)
    Session().sql(f"CREATE TABLE {name} TBLPROPERTIES ({VECTORS}) AS SELECT * FROM range(200000)")
    conditions = ["id % 3 = 0", "id % 5 = 0", "id BETWEEN 1000 AND 140000", "id = 199999"]
    for engine, condition in zip([Session(), spark] * 2, conditions, strict=True):
        forget(spark)
        engine.sql(f"DELETE FROM {name} WHERE {condition}")
    Session().sql(f"UPDATE {name} SET id = -id WHERE id < 3")
    kept = [id for id in range(199_999) if id % 3 and id % 5 and not 1000 <= id <= 140_000]
    expected = sorted(-id if id < 3 else id for id in kept)
    forget(spark)
    # Spark answers this one from statistics, where their bounds are said to be tight.
    assert spark.sql(f"SELECT count(*), min(id), max(id) FROM {name}").first() == (
        len(expected),
        expected[0],
        expected[-1],
    )
    assert sorted(read_with_delta_rs(table)["id"].to_pylist()) == expected


QUERIES = [
    "SELECT kind, count(*), count(day), sum(amount), avg(amount), min(day), max(kind) FROM {table} "
    "GROUP BY kind ORDER BY kind",
    "SELECT ratio, sum(id), avg(id), count(DISTINCT kind) FROM {table} GROUP BY 1 ORDER BY 1 DESC",
    "SELECT part, min(ratio), max(ratio), min(amount) FROM {table} GROUP BY part ORDER BY part",
    "SELECT month(day) AS m, sum(amount) / count(*) AS mean FROM {table} WHERE id > 9 GROUP BY m "
    "HAVING count(*) > 3 ORDER BY mean DESC, m",
    "SELECT DISTINCT part, kind FROM {table} ORDER BY part DESC NULLS FIRST, kind NULLS LAST",
    "SELECT id, amount FROM {table} VERSION AS OF 1 ORDER BY abs(amount), 1, 2 LIMIT 40 OFFSET 2",
    "SELECT count(*), sum(amount), avg(ratio), max(day) FROM {table} WHERE id < 0",
    "SELECT sum(n) FROM (SELECT count(DISTINCT id) AS n FROM {table} GROUP BY day)",
    "SELECT t.* FROM {table} t WHERE t.kind LIKE 'l%' ORDER BY ratio, id, amount, day, part",
]


def test_queries_give_the_rows_and_the_types_of_spark(spark, table):
    random = Statements(7)
    for statement in (create("partitioned"), random.insert(150), random.insert(150)):
        Session().sql(statement.format(table=name_of(table)))
    for query in (each.format(table=name_of(table)) for each in QUERIES):
        ours, theirs = (engine.sql(query).toArrow() for engine in (Session(), spark))
        assert ours.schema.types == theirs.schema.types, query
        assert repr([c.to_pylist() for c in ours.columns]) == repr(
            [c.to_pylist() for c in theirs.columns]
        ), query
