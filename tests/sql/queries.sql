CREATE TABLE pets AS SELECT * FROM VALUES
  (1, 'cat', 4.5, DATE '2020-02-29'), (2, 'dog', 30, DATE '2018-07-01'),
  (3, 'cat', 3.25, NULL), (4, NULL, NULL, DATE '2025-12-31') AS t (id, kind, kilos, born)
--> Created pets with 4 rows in <time>, as version 0.
--> Columns: id integer, kind string, kilos decimal(12,2), born date.
--> Added 1 file (<size>).

SELECT kind, count(*), count(born) AS dated, avg(kilos), max(born) FROM pets GROUP BY kind ORDER BY 2 DESC, kind
-->   kind   count(*)   dated   avg(kilos)   max(born)
-->   cat           2       1     3.875000   2020-02-29
-->   NULL          1       1         NULL   2025-12-31
-->   dog           1       1    30.000000   2018-07-01

SELECT upper(kind) AS k, sum(kilos) AS total FROM pets GROUP BY ALL HAVING total > 10
-->   k     total
-->   DOG   30.00

SELECT DISTINCT kind FROM pets ORDER BY kind DESC NULLS FIRST LIMIT 2
-->   kind
-->   NULL
-->   dog

SELECT id FROM pets ORDER BY kilos LIMIT 2 OFFSET 1
-->   id
-->    3
-->    1

SELECT count(*), sum(id), min(kind) FROM pets WHERE id > 9
-->   count(*)   sum(id)   min(kind)
-->          0      NULL   NULL

SELECT count(DISTINCT kind) FROM (SELECT * FROM pets WHERE born IS NOT NULL)
-->   count(DISTINCT kind)
-->                      2

--: --json
SELECT 1.50 AS d, 'a"b' AS s, CAST('NaN' AS DOUBLE) AS n, NULL AS v, TIMESTAMP '2026-01-02 03:04:05' AS t, true AS b;
SELECT id FROM pets WHERE false
--> {"resultSets": [{"rows": [
-->   {"d": 1.50, "s": "a\"b", "n": "NaN", "v": null, "t": "2026-01-02 03:04:05", "b": true}
--> ], "rowCount": 1}, {"rows": [
--> ], "rowCount": 0}], "resultSetCount": 2}

SELECT kind, id FROM pets GROUP BY kind
--> INVALID_OPERATION: id has many values in a group. Add it to GROUP BY, or put it in an aggregate such as max.
--> exit 1

SELECT colour FROM pets
--> UNKNOWN_COLUMN: there is no column 'colour'. The nearest is kilos.
--> exit 1

SELECT id FROM pets WHERE count(*) > 1
--> INVALID_OPERATION: WHERE cannot hold an aggregate. Put it in SELECT or HAVING.
--> exit 1

SELECT 1 / (id - 2) FROM pets
--> INVALID_DATA: divide by zero.
--> exit 1

SELECT * FROM pets VERSION AS OF 7
--> VERSION_NOT_FOUND: cannot read 'Tables/dbo/pets': its log has no version 7. The latest is 0.
--> exit 1

SELECT * FROM pets a JOIN pets b ON a.id = b.id
--> UNSUPPORTED_FEATURE: laketile does not support joins, at 'JOIN pets b ON a.id = b.id' (line 1, column 22). In Python, have DuckDB or Polars query spark.table(name), and register the result as a view with spark.createDataFrame(result).createOrReplaceTempView(name).
--> exit 1

SELECT * FROM pets, pets
--> UNSUPPORTED_FEATURE: laketile does not support joins, at ', pets' (line 1, column 19). In Python, have DuckDB or Polars query spark.table(name), and register the result as a view with spark.createDataFrame(result).createOrReplaceTempView(name).
--> exit 1

SELECT id FROM pets UNION SELECT 5
--> UNSUPPORTED_FEATURE: laketile does not support operations on two queries, at 'UNION SELECT 5' (line 1, column 21). In Python, have DuckDB or Polars query spark.table(name), and register the result as a view with spark.createDataFrame(result).createOrReplaceTempView(name).
--> exit 1

SELECT id FROM pets WHERE id IN (SELECT 1)
--> UNSUPPORTED_FEATURE: laketile does not support a query within an expression, at 'SELECT 1)' (line 1, column 34). In Python, have DuckDB or Polars query spark.table(name), and register the result as a view with spark.createDataFrame(result).createOrReplaceTempView(name).
--> exit 1

SELECT rank() OVER (ORDER BY id) FROM pets
--> UNSUPPORTED_FEATURE: laketile does not support window functions, at 'OVER (ORDER BY id) FROM pets' (line 1, column 15). In Python, have DuckDB or Polars query spark.table(name), and register the result as a view with spark.createDataFrame(result).createOrReplaceTempView(name).
--> exit 1
