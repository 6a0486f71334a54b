/* Comments /* nest */, and */ SELECT "double", 'single' AS `a b` -- end with the line;
;; select 'semi;colon' as s;
-->   "double"   a b
-->   double     single
-->
-->   s
-->   semi;colon

CREATE TABLE t (id INT);
OPTIMISE t
--> SYNTAX_ERROR: expected ALTER TABLE, CREATE, DELETE, DESCRIBE, EXEC, INSERT, MERGE, OPTIMIZE, REORG TABLE, SET, SHOW, UPDATE, VACUUM or SELECT at 'OPTIMISE t' (line 2, column 1). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

CREATE TABLE t (id INTEGRAL)
--> SYNTAX_ERROR: expected a type at 'INTEGRAL)' (line 1, column 20). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

CREATE TABLE t (id INT) CLUSTERED BY (id)
--> SYNTAX_ERROR: expected USING, CLUSTER BY, PARTITIONED BY, LOCATION, COMMENT, TBLPROPERTIES, AS or the end of the statement at 'CLUSTERED BY (id)' (line 1, column 25). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

CREATE TABLE t (id INT) USING orc
--> SYNTAX_ERROR: expected DELTA or PARQUET at 'orc' (line 1, column 31). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

CREATE TABLE t
--> SYNTAX_ERROR: expected (, USING, CLUSTER BY, PARTITIONED BY, LOCATION, COMMENT, TBLPROPERTIES or AS at the end (line 1, column 15). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

ALTER TABLE t CLUSTER BY ()
--> SYNTAX_ERROR: expected a column at ')' (line 1, column 27). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

OPTIMIZE t FULL FULL
--> SYNTAX_ERROR: expected WHERE, ZORDER BY, VORDER, DRY RUN or the end of the statement at 'FULL' (line 1, column 17). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

VACUUM t RETAIN 7 DAYS
--> SYNTAX_ERROR: expected HOURS at 'DAYS' (line 1, column 19). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

SELECT 'unclosed
--> SYNTAX_ERROR: expected a closing quote at ''unclosed' (line 1, column 8). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

SELECT 1 /* unclosed
--> SYNTAX_ERROR: expected a comment that ends at '/* unclosed' (line 1, column 10). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

SELECT 1,
  2 + * 3
FROM t
--> SYNTAX_ERROR: expected a column or a value at '* 3' (line 2, column 7). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

INSERT INTO t VALUES (1, 2), (3)
--> SYNTAX_ERROR: expected a row of 2 values like the first at '(3)' (line 1, column 30). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

SET spark.sql.parquet.vorder.default = true
OPTIMIZE t
--> SYNTAX_ERROR: expected the end of the statement at 'OPTIMIZE t' (line 2, column 1). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

DROP TABLE t
--> SYNTAX_ERROR: expected ALTER TABLE, CREATE, DELETE, DESCRIBE, EXEC, INSERT, MERGE, OPTIMIZE, REORG TABLE, SET, SHOW, UPDATE, VACUUM or SELECT at 'DROP TABLE t' (line 1, column 1). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

CREATE TABLE t (id INT);
INSERT INTO t VALUES (1 / 0);
CREATE TABLE u (id INT)
--> Created t with 0 rows in <time>, as version 0.
--> INVALID_PREDICATE: divide by zero. Correct the expression. That is statement 2, at line 2; those before it stand.
--> exit 1

SHOW TABLES
-->   namespace   tableName   isTemporary
-->   dbo         t           false
