-- description: Each usage record has a list price in the currency that settings name. Without one, its run's cost is NULL,
--   and so is each sum of costs that holds the run.
-- checks: etl_audit
-- runs: daily
-- severity: warn
SELECT workspace_id, run_id, pipeline_name FROM etl_audit WHERE has_unpriced_usage
