EXEC sys.sp_get_table_health_metrics 'dbo.events'
--> TABLE_NOT_FOUND: cannot find dbo.events: there is no table at 'Tables/dbo/events'. SHOW TABLES lists those of the lakehouse, delta.`path` names any other, and csv.`path` or the like a file.
--> exit 1

CREATE TABLE events (id BIGINT, day INT) PARTITIONED BY (day)
TBLPROPERTIES ('delta.enableDeletionVectors' = true);
INSERT INTO events SELECT id, id % 2 FROM range(100);
INSERT INTO events SELECT id, id % 2 FROM range(100, 200);
DELETE FROM events WHERE id IN (1, 2)
--> Created events with 0 rows in <time>, as version 0.
-->
--> Wrote 100 rows to events in <time>, as version 1.
--> Added 2 files (<size>).
-->
--> Wrote 100 rows to events in <time>, as version 2.
--> Added 2 files (<size>).
-->
--> In events, deleted 2 rows in <time>, as version 3.
--> Marked rows as deleted in 2 files.

EXEC sys.sp_get_table_health_metrics @table_name = 'dbo.events';
-->   PotentialAnomalyType            0
-->   PotentialAnomalyDescription     None
-->   SnapshotVersion                 3
-->   CheckpointVersion               NULL
-->   PhysicalRowCount                200
-->   DeletedRowCount                 2
-->   FileCount                       4
-->   DeletedBitmapCount              2
-->   FileSizeInBytes <size>
-->   FileRowCount[0]                 0
-->   FileRowCount[1,10)              0
-->   FileRowCount[10,100)            4
-->   FileRowCount[100,1k)            0
-->   FileRowCount[1k,10k)            0
-->   FileRowCount[10k,100k)          0
-->   FileRowCount[100k,1M)           0
-->   FileRowCount[1M,10M)            0
-->   FileRowCount[10M+)              0
-->   FileDeletedRowCount[0]          2
-->   FileDeletedRowCount[1,10)       2
-->   FileDeletedRowCount[10,100)     0
-->   FileDeletedRowCount[100,1k)     0
-->   FileDeletedRowCount[1k,10k)     0
-->   FileDeletedRowCount[10k,100k)   0
-->   FileDeletedRowCount[100k,1M)    0
-->   FileDeletedRowCount[1M,10M)     0
-->   FileDeletedRowCount[10M+)       0
-->   FileSize[0]                     0
-->   FileSize[1,1KiB)                4
-->   FileSize[1KiB,16KiB)            0
-->   FileSize[16KiB,256KiB)          0
-->   FileSize[256KiB,4MiB)           0
-->   FileSize[4MiB,64MiB)            0
-->   FileSize[64MiB,1GiB)            0
-->   FileSize[1GiB,16GiB)            0
-->   FileSize[16GiB+)                0

--: --json
EXEC sys.sp_get_table_health_metrics N'[dbo].[events]'
--> {"resultSets": [{"rows": [
-->   {"PotentialAnomalyType": 0, "PotentialAnomalyDescription": "None", "SnapshotVersion": 3, "CheckpointVersion": null, "PhysicalRowCount": 200, "DeletedRowCount": 2, "FileCount": 4, "DeletedBitmapCount": 2, "FileSizeInBytes": <size>, "FileRowCount[0]": 0, "FileRowCount[1,10)": 0, "FileRowCount[10,100)": 4, "FileRowCount[100,1k)": 0, "FileRowCount[1k,10k)": 0, "FileRowCount[10k,100k)": 0, "FileRowCount[100k,1M)": 0, "FileRowCount[1M,10M)": 0, "FileRowCount[10M+)": 0, "FileDeletedRowCount[0]": 2, "FileDeletedRowCount[1,10)": 2, "FileDeletedRowCount[10,100)": 0, "FileDeletedRowCount[100,1k)": 0, "FileDeletedRowCount[1k,10k)": 0, "FileDeletedRowCount[10k,100k)": 0, "FileDeletedRowCount[100k,1M)": 0, "FileDeletedRowCount[1M,10M)": 0, "FileDeletedRowCount[10M+)": 0, "FileSize[0]": 0, "FileSize[1,1KiB)": 4, "FileSize[1KiB,16KiB)": 0, "FileSize[16KiB,256KiB)": 0, "FileSize[256KiB,4MiB)": 0, "FileSize[4MiB,64MiB)": 0, "FileSize[64MiB,1GiB)": 0, "FileSize[1GiB,16GiB)": 0, "FileSize[16GiB+)": 0}
--> ], "rowCount": 1}], "resultSetCount": 1}

EXEC sys.sp_who
--> SYNTAX_ERROR: expected sys.sp_get_table_health_metrics at 'sp_who' (line 1, column 10). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

EXEC sys.sp_get_table_health_metrics '[dbo].[events'
--> SYNTAX_ERROR: expected a name whose brackets are closed at ''[dbo].[events'' (line 1, column 38). No statement was run. The manual's page on SQL lists their forms.
--> exit 1

REORG TABLE events WHERE day = 0 APPLY (PURGE)
--> Purged events in <time>, as version 4.
-->
-->                            before     after
-->   Files                         4         4
-->   Size <size> <size>
-->   Deleted rows in files         2         1

OPTIMIZE events WHERE day = 1
--> Compacted events in <time>, as version 5.
-->
-->                            before     after
-->   Files                         4         3
-->   Size <size> <size>
-->   Deleted rows in files         1         0

OPTIMIZE 'Tables/dbo/events'
--> Compacted Tables/dbo/events in <time>, as version 6.
-->
-->            before     after
-->   Files         3         2
-->   Size <size> <size>

--: --json
VACUUM events; VACUUM events LITE RETAIN 200 HOURS DRY RUN
--> {"resultSets": [{"rows": [
-->   {"path": "Tables/dbo/events"}
--> ], "rowCount": 1}, {"rows": [
--> ], "rowCount": 0}], "resultSetCount": 2}

VACUUM events RETAIN 0 HOURS
--> UNSAFE_RETENTION: cannot vacuum 'Tables/dbo/events': a retention of 0 seconds is less than the table's 7 days, and could take files that other jobs are writing or reading. Nothing was deleted. If no job runs that long, SET spark.databricks.delta.retentionDurationCheck.enabled=false.
--> exit 1

SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM events USING INVENTORY (SELECT 'day=0/none.parquet' AS path, 1 AS length, false AS isDir, 0 AS modificationTime) RETAIN 0 HOURS;
VACUUM events RETAIN 0 HOURS;
SELECT count(*) FROM events
-->   key                                                     value
-->   spark.databricks.delta.retentionDurationCheck.enabled   false
-->
--> Nothing to do: events has no file that has been unused for 0 seconds.
-->
--> Deleted 6 files (<size>) of events that no version of the last 0 seconds reads.
-->
-->   count(*)
-->        198

SELECT sum(id) FROM events VERSION AS OF 1
--> FILE_NOT_FOUND: cannot read 'Tables/dbo/events': the data file <part>-<uuid>.snappy.parquet is in the log but not in storage. Restore it from a backup or, if the table was vacuumed meanwhile, run this again.
--> exit 1

DESCRIBE HISTORY events LIMIT 4
-->   version   time   operation      engine           parameters
-->         8   <instant>   VACUUM END     laketile/0.1.0   status=COMPLETED
-->         7   <instant>   VACUUM START   laketile/0.1.0   defaultRetentionMillis=604800000, retentionCheckEnabled=false, specifiedRetentionMillis=0
-->         6   <instant>   OPTIMIZE       laketile/0.1.0   auto=false
-->         5   <instant>   OPTIMIZE       laketile/0.1.0   auto=false, predicate=["day = 1"]

DESCRIBE events
-->   col_name   data_type   comment
-->   id         long        NULL
-->   day        integer     NULL
