CREATE TABLE dbo.sales (
    order_id BIGINT,
    order_date DATE,
    region STRING,
    product_category STRING,
    amount DECIMAL(10,2)
) CLUSTER BY (order_date, region);
--> Created dbo.sales with 0 rows in <time>, as version 0.

CREATE TABLE raw_sales AS
SELECT id AS order_id, date_add(DATE '2026-01-01', CAST(id % 90 AS INT)) AS order_date,
  'region ' || id % 4 AS region, 'kind ' || id % 3 AS product_category, id * 0.25 AS amount
FROM range(1000);
--> Created raw_sales with 1,000 rows in <time>, as version 0.
--> Columns: order_id long, order_date date, region string, product_category string, amount decimal(23,2).
--> Added 1 file (<size>).

CREATE TABLE dbo.sales_clustered
CLUSTER BY (order_date, region)
AS SELECT * FROM raw_sales;
--> Created dbo.sales_clustered with 1,000 rows in <time>, as version 0.
--> Columns: order_id long, order_date date, region string, product_category string, amount decimal(23,2).
--> Added 1 file (<size>).

CREATE TABLE dbo.sales_txn AS SELECT * FROM raw_sales;
ALTER TABLE dbo.sales_txn CLUSTER BY (order_date, region);
--> Created dbo.sales_txn with 1,000 rows in <time>, as version 0.
--> Columns: order_id long, order_date date, region string, product_category string, amount decimal(23,2).
--> Added 1 file (<size>).
-->
--> dbo.sales_txn now has the clustering keys order_date, region.
--> Its protocol has gained Delta's clustering feature, which writers must support.
--> No rows move until you run OPTIMIZE.

INSERT INTO sales SELECT * FROM raw_sales WHERE order_id < 500;
INSERT INTO sales SELECT * FROM raw_sales WHERE order_id >= 500;
--> Wrote 500 rows to sales in <time>, as version 1.
--> Added 1 file (<size>).
-->
--> Wrote 500 rows to sales in <time>, as version 2.
--> Added 1 file (<size>).

OPTIMIZE sales DRY RUN;
--> Would cluster sales by order_date, region, rewriting 2 files (<size>) into files of about <size>.
-->
-->                                          now   expected
-->   Files                                    2          1
-->   Size <size> <size>
-->   Rows scanned for one order_date     100.0%     100.0%
-->   Rows scanned for one region         100.0%     100.0%
-->
-->  <size>  unclustered         part-00000-<uuid>.snappy.parquet
-->  <size>  unclustered         part-00000-<uuid>.snappy.parquet

OPTIMIZE sales;
--> Clustered sales by order_date, region in <time>, as version 3.
-->
-->                                       before     after
-->   Files                                    2         1
-->   Size <size> <size>
-->   Rows scanned for one order_date     100.0%    100.0%
-->   Rows scanned for one region         100.0%    100.0%

OPTIMIZE sales;
--> Nothing to do: sales (1 file, <size>) has no new, small or unhealthy files to rewrite.

ALTER TABLE sales CLUSTER BY (region, product_category);
--> sales now has the clustering keys region, product_category.
--> No rows move until you run OPTIMIZE (with FULL, for the old ones).

OPTIMIZE sales FULL;
--> Clustered sales by region, product_category in <time>, as version 5.
-->
-->                                            before     after
-->   Files                                         1         1
-->   Size <size> <size>
-->   Rows scanned for one region              100.0%    100.0%
-->   Rows scanned for one product_category    100.0%    100.0%

SET spark.microsoft.delta.optimize.clustering.strategy.incremental = FALSE;
INSERT INTO sales VALUES (1000, DATE '2026-04-01', 'region 0', 'kind 0', 1);
OPTIMIZE sales;
-->   key                                                              value
-->   spark.microsoft.delta.optimize.clustering.strategy.incremental   FALSE
-->
--> Wrote 1 row to sales in <time>, as version 6.
--> Added 1 file (<size>).
-->
--> Clustered sales by region, product_category in <time>, as version 7.
-->
-->                                             before     after
-->   Files                                          2         1
-->   Size <size> <size>
-->   Rows scanned for one region                99.9%    100.0%
-->   Rows scanned for one product_category      99.9%    100.0%

DESCRIBE DETAIL sales
--> sales is at version 7.
-->
-->   Changed          <instant>
-->   Files            1 file (<size>)
-->   Columns          order_id long, order_date date, region string, product_category string, amount decimal(10,2)
-->   Partitioned by   none
-->   Clustered by     region, product_category
-->   Protocol         reader 1, writer 7
-->   Features         appendOnly, clustering, domainMetadata, invariants
-->   Properties       none

OPTIMIZE sales ZORDER BY (amount)
--> INVALID_OPERATION: cannot optimize 'Tables/dbo/sales': a clustered table cannot be Z-ordered. Nothing was committed. Leave out ZORDER BY, or change the keys with ALTER TABLE ... CLUSTER BY.
--> exit 1

ALTER TABLE sales CLUSTER BY (nowhere)
--> UNKNOWN_COLUMN: cannot cluster 'Tables/dbo/sales': there is no column 'nowhere'. Nothing was committed. The nearest is order_id.
--> exit 1

ALTER TABLE sales CLUSTER BY (order_id, order_date, region, product_category, amount)
--> INVALID_KEYS: cannot cluster 'Tables/dbo/sales': there are 5 keys, and the most is 4. Nothing was committed. Keep the columns that queries filter on most.
--> exit 1

ALTER TABLE sales CLUSTER BY NONE;
--> sales now has no clustering keys.

OPTIMIZE sales FULL;
--> INVALID_OPERATION: cannot optimize 'Tables/dbo/sales': it has no clustering keys to recluster it by. Nothing was committed. Set them with ALTER TABLE ... CLUSTER BY, or leave out FULL.
--> exit 1

OPTIMIZE sales ZORDER BY (amount, order_id) VORDER
--> Z-ordered sales by amount, order_id in <time>, as version 9.
-->
-->                                    before     after
-->   Files                                 1         1
-->   Size <size> <size>
-->   Rows scanned for one amount      100.0%    100.0%
-->   Rows scanned for one order_id    100.0%    100.0%

SELECT count(*) AS orders, sum(amount) AS total FROM sales
-->   orders       total
-->     1001   124876.00

CREATE TABLE both (a INT, b INT) CLUSTER BY (a) PARTITIONED BY (b)
--> INVALID_OPERATION: cannot write to 'Tables/dbo/both': Delta's clustering is not allowed on a partitioned table. Nothing was committed. SET laketile.clustering.protocol = portable to cluster within each partition.
--> exit 1

CREATE TABLE flags (a BOOLEAN) CLUSTER BY (a)
--> INVALID_KEYS: cannot write to 'Tables/dbo/flags': a cannot be a key: its type is boolean. Nothing was committed. Choose numbers, dates, timestamps or strings.
--> exit 1

SET laketile.clustering.protocol = portable;
CREATE TABLE open (a INT, b INT) CLUSTER BY (a);
SHOW TBLPROPERTIES open
-->   key                            value
-->   laketile.clustering.protocol   portable
-->
--> Created open with 0 rows in <time>, as version 0.
-->
-->   key                  value
-->   laketile.clusterBy   a
