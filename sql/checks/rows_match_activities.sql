-- description: Each ADF run is in the audit, with the rows that its succeeded activities copied.
-- checks: etl_audit
-- runs: daily
WITH activities AS (
  SELECT factory, pipeline_run_id, sum(rows_copied) AS rows_copied
  FROM adf_activity_runs
  WHERE status = 'Succeeded'
  GROUP BY factory, pipeline_run_id
)

SELECT run.run_id, audit.rows_copied AS in_audit, activities.rows_copied AS in_activities
FROM adf_pipeline_runs AS run
LEFT JOIN etl_audit AS audit ON audit.source = 'ADF' AND audit.factory = run.factory AND audit.run_id = run.run_id
LEFT JOIN activities ON activities.factory = run.factory AND activities.pipeline_run_id = run.run_id
WHERE audit.run_id IS NULL OR audit.rows_copied IS DISTINCT FROM activities.rows_copied
