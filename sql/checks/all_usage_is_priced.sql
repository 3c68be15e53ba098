-- description: Each usage record has a list price in the currency that settings name. Without one, its run's cost is NULL,
--   and so is each sum of costs that holds the run.
-- checks: databricks_run_costs
-- severity: warn
-- scope: run_id
-- follows: databricks_run_costs.run_id
SELECT workspace_id, run_id, unpriced_records FROM databricks_run_costs WHERE unpriced_records > 0
