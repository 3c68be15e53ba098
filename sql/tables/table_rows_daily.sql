-- description: The rows loaded into each table over time, by ADF's copies and Scripts and by Lakeflow's flows. A full refresh or a
--   recomputed view counts all its rows again.
-- grain: one row per source, place, table and day
-- storage: table or view
-- columns:
--   table_name: The dataset, or the table that a label names. ADF's rows without a label go under their pipeline's name.
--   run_count: The runs that reported rows.
--   rows_loaded BIGINT: The rows copied, affected or written.
SELECT source, factory, workspace_id, max(table_name) AS table_name, run_date, count(*) AS run_count, sum(rows_loaded) AS rows_loaded,
  sum(rows_dropped) AS rows_dropped
FROM (
  SELECT CASE WHEN run_kind = 'ADF pipeline' THEN 'ADF' ELSE 'DATABRICKS' END AS source, factory, workspace_id, table_name, run_date,
    rows_loaded, rows_dropped
  FROM table_loads
  UNION ALL
  SELECT source, factory, workspace_id, pipeline_name, run_date, rows_unlabelled, NULL
  FROM etl_audit
)
WHERE rows_loaded IS NOT NULL
GROUP BY source, factory, workspace_id, lower(table_name), run_date
