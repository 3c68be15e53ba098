-- description: The rows loaded into each table over time, by ADF's copies and by Lakeflow's flows. A full refresh or a
--   recomputed view counts all its rows again.
-- grain: one row per source, place, table and day
-- storage: table or view
-- columns:
--   table_name: The dataset; for ADF the table that the run's label names, or else the pipeline.
--   run_count: The runs that reported rows.
--   rows_loaded BIGINT: The rows copied or written.
SELECT source, factory, workspace_id, table_name, run_date, count(*) AS run_count, sum(rows_loaded) AS rows_loaded, sum(rows_dropped) AS rows_dropped
FROM (
  SELECT source, factory, workspace_id, coalesce(table_name, pipeline_name) AS table_name, run_date, rows_copied AS rows_loaded, rows_dropped
  FROM etl_audit
  UNION ALL
  SELECT 'DATABRICKS', NULL, workspace_id, dataset_name, run_date, rows_written, rows_dropped
  FROM dq_flow_result
)
WHERE rows_loaded IS NOT NULL
GROUP BY source, factory, workspace_id, table_name, run_date
