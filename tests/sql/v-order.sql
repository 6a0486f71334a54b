%%sql 
SET spark.sql.parquet.vorder.default 
-->   key                                value
-->   spark.sql.parquet.vorder.default   false

%%sql 
SET spark.sql.parquet.vorder.default=FALSE 
-->   key                                value
-->   spark.sql.parquet.vorder.default   FALSE

%%sql 
SET spark.sql.parquet.vorder.default=TRUE 
-->   key                                value
-->   spark.sql.parquet.vorder.default   TRUE

SET spark.sql.parquet.vorder.default = perhaps
--> INVALID_OPTION: spark.sql.parquet.vorder.default cannot be 'perhaps'. Choose one of: false, true.
--> exit 2

SET spark.sql.parquet.vorder.defualt = true
--> INVALID_OPTION: there is no setting 'spark.sql.parquet.vorder.defualt'. The nearest is spark.sql.parquet.vorder.default.
--> exit 2

%%sql 
CREATE TABLE person (id INT, name STRING, age INT) USING parquet TBLPROPERTIES("delta.parquet.vorder.enabled" = "true");
--> Created person with 0 rows in <time>.

INSERT INTO person VALUES (1, 'one', 30), (2, NULL, 41)
--> Wrote 2 rows to person in <time>.
--> Added 1 file (<size>), V-Ordered.

%%sql 
ALTER TABLE person SET TBLPROPERTIES("delta.parquet.vorder.enabled" = "true");
ALTER TABLE person SET TBLPROPERTIES("delta.parquet.vorder.enabled" = "false");
INSERT INTO person VALUES (3, 'three', 52);
ALTER TABLE person UNSET TBLPROPERTIES("delta.parquet.vorder.enabled");
--> Nothing to do: person is so already.
-->
--> Changed the properties of person.
-->
--> Wrote 1 row to person in <time>.
--> Added 1 file (<size>).
-->
--> Changed the properties of person.

SELECT * FROM person ORDER BY id
-->   id   name    age
-->    1   one      30
-->    2   NULL     41
-->    3   three    52

DESCRIBE DETAIL person
--> person is a Parquet table.
-->
-->   Changed          <instant>
-->   Files            2 files (<size>)
-->   Columns          id integer, name string, age integer
-->   Partitioned by   none
-->   Properties       none

DELETE FROM person WHERE id = 1
--> INVALID_OPERATION: cannot do that to 'Tables/dbo/person': it is a Parquet table, which has no log. Copy it into a Delta table, with CREATE TABLE ... AS SELECT.
--> exit 1

OPTIMIZE person
--> INVALID_OPERATION: cannot do that to 'Tables/dbo/person': it is a Parquet table, which has no log. Copy it into a Delta table, with CREATE TABLE ... AS SELECT.
--> exit 1

INSERT OVERWRITE person VALUES (4, 'four', 63);
SELECT * FROM person
--> Wrote 1 row to person in <time>.
--> Added 1 file (<size>).
--> Removed 2 files (<size>).
-->
-->   id   name   age
-->    4   four    63

CREATE TABLE visit (id INT, day DATE) TBLPROPERTIES (delta.parquet.vorder.enabled = true);
INSERT INTO visit VALUES (1, DATE '2026-01-01'), (2, DATE '2026-01-02');
UPDATE visit SET id = 3 WHERE id = 2;
MERGE INTO visit USING (SELECT 4 AS id, DATE '2026-01-04' AS day) AS new ON visit.id = new.id
WHEN NOT MATCHED THEN INSERT *
--> Created visit with 0 rows in <time>, as version 0.
-->
--> Wrote 2 rows to visit in <time>, as version 1.
--> Added 1 file (<size>), V-Ordered.
-->
--> In visit, updated 1 row in <time>, as version 2.
--> Added 2 files (<size>), V-Ordered.
--> Removed 1 file (<size>), and copied the 1 other row.
-->
--> In visit, inserted 1 row in <time>, as version 3.
--> Added 1 file (<size>), V-Ordered.

SET spark.sql.parquet.vorder.default = true;
CREATE TABLE copy AS SELECT * FROM visit;
RESET spark.sql.parquet.vorder.default;
INSERT INTO copy SELECT * FROM visit;
OPTIMIZE copy VORDER
-->   key                                value
-->   spark.sql.parquet.vorder.default   true
-->
--> Created copy with 3 rows in <time>, as version 0.
--> Columns: id integer, day date.
--> Added 1 file (<size>), V-Ordered.
-->
--> Wrote 3 rows to copy in <time>, as version 1.
--> Added 1 file (<size>).
-->
--> Compacted copy in <time>, as version 2.
-->
-->           before   after
-->   Files        2       1
-->   Size <size> <size>

ALTER TABLE visit SET TBLPROPERTIES ('delta.parquet.vorder.enabled' = 'maybe')
--> INVALID_OPTION: cannot alter 'Tables/dbo/visit': delta.parquet.vorder.enabled cannot be 'maybe'. Nothing was committed. Choose one of: false, true.
--> exit 2
