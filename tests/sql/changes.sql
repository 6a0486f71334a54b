CREATE TABLE stock (id INT NOT NULL, name STRING, price DECIMAL(6,2), place STRUCT<aisle: INT, shelf: INT>);
INSERT INTO stock (id, name, price) VALUES (1, 'bolt', 0.10), (2, 'nut', 0.05), (3, NULL, NULL);
ALTER TABLE stock ADD CONSTRAINT priced CHECK (price IS NULL OR price > 0)
--> Created stock with 0 rows in <time>, as version 0.
-->
--> Wrote 3 rows to stock in <time>, as version 1.
--> Added 1 file (<size>).
-->
--> Changed the properties of stock, as version 2.
--> Warning: that takes reader version 1 and writer version 3 for good, which older engines may lack.

INSERT INTO stock VALUES (4, 'few')
--> SCHEMA_MISMATCH: cannot write to 'Tables/dbo/stock': the rows have 2 values, for the columns id, name, price, place. Give one for each, or list the columns after the table's name.
--> exit 1

INSERT INTO stock (id, price) VALUES (4, 'cheap')
--> INVALID_DATA: cannot write to 'Tables/dbo/stock': cannot run the query: in column price, 'cheap' does not fit the type decimal(6,2). Correct the value, or choose a type that holds it. Nothing was committed.
--> exit 1

INSERT INTO stock (id, price) VALUES (4, 123456)
--> INVALID_DATA: cannot write to 'Tables/dbo/stock': cannot run the query: in column price, 123456 does not fit the type decimal(6,2). Correct the value, or choose a type that holds it. Nothing was committed.
--> exit 1

INSERT INTO stock (name) VALUES ('no id')
--> CONSTRAINT_VIOLATION: cannot write to 'Tables/dbo/stock': column id is NOT NULL, and a row has NULL for it. Nothing was committed. Give it a value in every row.
--> exit 1

INSERT INTO stock (id, id) VALUES (4, 5)
--> SCHEMA_MISMATCH: cannot write to 'Tables/dbo/stock': the data has two columns called id. Nothing was committed. Rename one of them; case does not tell them apart.
--> exit 1

UPDATE stock SET price = -price
--> CONSTRAINT_VIOLATION: cannot update 'Tables/dbo/stock': the constraint priced (price IS NULL OR price > 0) is not met by a row with price = -0.10. Nothing was committed. Correct the data.
--> exit 1

UPDATE stock SET colour = 'red'
--> UNKNOWN_COLUMN: cannot update 'Tables/dbo/stock': there is no column 'colour'. Nothing was committed. The nearest is id.
--> exit 1

UPDATE stock SET price = 1, price = 2
--> INVALID_OPERATION: cannot update 'Tables/dbo/stock': price is set twice. Nothing was committed. Set it once.
--> exit 1

ALTER TABLE stock ADD CONSTRAINT named CHECK (name IS NOT NULL)
--> CONSTRAINT_VIOLATION: cannot alter 'Tables/dbo/stock': the constraint named (name IS NOT NULL) is not met by 1 row. Nothing was committed. Update or delete those first.
--> exit 1

--: --dry-run
DELETE FROM stock WHERE price < 1; UPDATE stock SET name = 'x'; INSERT INTO stock (id) VALUES (9)
--> In stock, would delete 2 rows.
-->
--> In stock, would update 3 rows.
-->
--> Would write to stock with 1 row, which fit it.

UPDATE stock AS s SET s.price = price * 1.5, place.aisle = id WHERE name LIKE '%t';
DELETE FROM stock WHERE name = 'screw';
SELECT * FROM stock ORDER BY id
--> In stock, updated 2 rows in <time>, as version 3.
--> Added 2 files (<size>).
--> Removed 1 file (<size>), and copied the 1 other row.
-->
--> Nothing to do: no row of stock changes.
-->
-->   id   name   price   place
-->    1   bolt    0.15   {aisle: 1, shelf: NULL}
-->    2   nut     0.08   {aisle: 2, shelf: NULL}
-->    3   NULL    NULL   NULL

DELETE FROM stock WHER id = 1
--> SYNTAX_ERROR: expected WHERE or the end at 'WHER id = 1' (line 1, column 19). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

DELETE FROM stock WHER
--> SYNTAX_ERROR: expected WHERE or the end at 'WHER' (line 1, column 19). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

DELETE FROM stock WHERE id
--> INVALID_PREDICATE: cannot delete from 'Tables/dbo/stock': a condition is needed, and not a value of the type integer. Nothing was committed. The manual's page on expressions lists what they may hold.
--> exit 1

MERGE INTO stock USING (VALUES (1, 0.2), (1, 0.3)) AS s (id, price) ON stock.id = s.id
WHEN MATCHED THEN UPDATE SET price = s.price
--> INVALID_DATA: cannot merge into 'Tables/dbo/stock': several rows of the source match one of the table, on the key (1). Nothing was committed. Leave the source one row for each key.
--> exit 1

MERGE INTO stock USING (VALUES (1, 0.2)) AS s (id, price) ON stock.id < s.id
WHEN MATCHED THEN DELETE
--> INVALID_OPERATION: cannot merge into 'Tables/dbo/stock': ON equates no value of the table with one of the source. Nothing was committed. Write it as t.id = s.id, with any other conditions after AND.
--> exit 1

MERGE INTO stock USING (VALUES (1, 0.2)) AS s (id, price) ON id = s.id
WHEN MATCHED THEN DELETE
--> UNKNOWN_COLUMN: cannot merge into 'Tables/dbo/stock': two columns are called id. Nothing was committed. Put its table's name or alias and a dot before it.
--> exit 1

MERGE INTO stock USING (VALUES (1, 0.2)) AS s (id, price) ON stock.id = s.id
WHEN MATCHED THEN UPDATE SET *
--> SCHEMA_MISMATCH: cannot merge into 'Tables/dbo/stock': * needs the column name, which the source lacks. Nothing was committed. Add it to the source, or list the columns.
--> exit 1

MERGE INTO stock USING (VALUES (1, 0.2)) AS s (id, price) ON stock.id = s.id
WHEN MATCHED THEN DELETE WHEN MATCHED AND s.price > 1 THEN UPDATE SET price = 1
--> INVALID_OPERATION: cannot merge into 'Tables/dbo/stock': a WHEN clause without a condition leaves no row for the next of its kind. Nothing was committed. Give it a condition, or put it last.
--> exit 1

MERGE INTO stock t USING (VALUES (1, 0.2), (2, NULL), (4, 0.4), (NULL, 9)) AS s (id, price) ON t.id = s.id
WHEN MATCHED AND s.price IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price + t.price
WHEN NOT MATCHED AND s.id IS NOT NULL THEN INSERT (id, price) VALUES (s.id, s.price)
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET name = 'unlisted';
SELECT id, name, price FROM stock ORDER BY id
--> In stock, updated 2 rows, deleted 1 row, inserted 1 row in <time>, as version 4.
--> Added 1 file (<size>).
--> Removed 2 files (<size>).
-->
-->   id   name       price
-->    1   bolt        0.35
-->    3   unlisted    NULL
-->    4   NULL        0.40

--: --json
MERGE WITH SCHEMA EVOLUTION INTO stock USING (SELECT 4 AS id, 'red' AS colour) s ON stock.id = s.id
WHEN MATCHED THEN UPDATE SET *;
DELETE FROM stock WHERE id = 3;
SELECT * FROM stock ORDER BY id
--> {"resultSets": [{"rows": [
-->   {"num_affected_rows": 1, "num_updated_rows": 1, "num_deleted_rows": 0, "num_inserted_rows": 0}
--> ], "rowCount": 1}, {"rows": [
-->   {"num_affected_rows": 1}
--> ], "rowCount": 1}, {"rows": [
-->   {"id": 1, "name": "bolt", "price": 0.35, "place": {"aisle": 1, "shelf": null}, "colour": null},
-->   {"id": 4, "name": null, "price": 0.40, "place": null, "colour": "red"}
--> ], "rowCount": 2}], "resultSetCount": 3}

CREATE TABLE log (line STRING) PARTITIONED BY (day INT);
INSERT INTO log VALUES ('a', 1), ('b', 2), ('c', 3);
INSERT OVERWRITE log PARTITION (day = 1) VALUES ('A');
INSERT INTO log REPLACE WHERE day = 2 VALUES ('B', 2);
INSERT INTO log BY NAME SELECT 4 AS day, 'd' AS line;
UPDATE log SET day = 5 WHERE line = 'c';
SELECT * FROM log ORDER BY day
--> Created log with 0 rows in <time>, as version 0.
-->
--> Wrote 3 rows to log in <time>, as version 1.
--> Added 3 files (<size>).
-->
--> Wrote 1 row to log in <time>, as version 2.
--> Added 1 file (<size>).
--> Removed 1 file (<size>), to replace 1 row.
-->
--> Wrote 1 row to log in <time>, as version 3.
--> Added 1 file (<size>).
--> Removed 1 file (<size>), to replace 1 row.
-->
--> Wrote 1 row to log in <time>, as version 4.
--> Added 1 file (<size>).
-->
--> In log, updated 1 row in <time>, as version 5.
--> Added 1 file (<size>).
--> Removed 1 file (<size>).
-->
-->   line   day
-->   A        1
-->   B        2
-->   d        4
-->   c        5

INSERT OVERWRITE log SELECT upper(line), day FROM log WHERE day > 2;
SELECT * FROM log ORDER BY day;
TRUNCATE TABLE log;
SELECT * FROM log
--> Wrote 2 rows to log in <time>, as version 6.
--> Added 2 files (<size>).
--> Removed 4 files (<size>), to replace 4 rows.
-->
-->   line   day
-->   D        4
-->   C        5
-->
--> In log, deleted 2 rows in <time>, as version 7.
--> Removed 2 files (<size>).
-->
-->   line   day
