-- description: Each run's chain of callers, up to its root.
-- grain: one row per run and ancestor
-- key: run_id, run_key, distance
-- scope: run_id
-- follows: run.run_id, ancestor.run_id = ancestor_run_id
-- columns:
--   distance INT: 1 for the parent, 2 for its parent, and so on.
--   ancestor_run_id STRING: The ancestor.
--   ancestor_key STRING: The ancestor's key.
--   ancestor_name STRING: The ancestor's pipeline or job.
--   asset_id: The ancestor's asset.
--   factory: The ancestor's factory.
--   workspace_id: The ancestor's workspace.
--   use_case: The ancestor's own use case.
--   subject_table: The ancestor's own table.
--   step_id STRING: The ancestor's activity run or task run that began the chain, where the logs say.
--   started_at: When the run, not its ancestor, started.
WITH RECURSIVE chain AS (
  SELECT run_id, run_key, started_at, 0 AS distance, run_id AS ancestor_run_id, run_key AS ancestor_key,
    pipeline_name AS ancestor_name, asset_id, factory, workspace_id, use_case, subject_table,
    CAST(NULL AS STRING) AS step_id, parent_step_id AS next_step_id, parent_key AS next_key
  FROM run_nodes AS run
  WHERE parent_key IS NOT NULL

  UNION ALL
  SELECT chain.run_id, chain.run_key, chain.started_at, chain.distance + 1, ancestor.run_id, ancestor.run_key,
    ancestor.pipeline_name, ancestor.asset_id, ancestor.factory, ancestor.workspace_id, ancestor.use_case, ancestor.subject_table,
    chain.next_step_id, ancestor.parent_step_id, ancestor.parent_key
  FROM chain
  JOIN run_nodes AS ancestor ON ancestor.run_key = chain.next_key
  -- Corrupt links can form a cycle, and Databricks recurses 100 times at most.
  WHERE ancestor.run_key <> chain.run_key AND chain.distance < 96
)

SELECT run_id, run_key, started_at, distance, ancestor_run_id, ancestor_key, ancestor_name, asset_id, factory, workspace_id, use_case,
  subject_table, step_id
FROM chain
WHERE distance > 0
