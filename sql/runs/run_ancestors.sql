-- description: Each run's chain of callers, up to its root. Of runs that name each other as parent, the first to start
--   is the root. A run that is more than 96 calls from its root, or from the end of such a circle, is a root itself.
-- grain: one row per run and ancestor
-- storage: plumbing
-- key: run_id, run_key, distance
-- scope: run_id
-- follows: run.run_id, ancestor.run_id = ancestor_run_id
-- columns:
--   distance INT: 1 for the parent, 2 for its parent, and so on.
--   ancestor_run_id STRING: The ancestor.
--   ancestor_key STRING: The ancestor's key. NULL for a caller beyond the root, whose row stays so that a change to it
--     reaches the run.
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
    pipeline_name AS ancestor_name, started_at AS ancestor_started_at, asset_id, factory, workspace_id, use_case, subject_table,
    CAST(NULL AS STRING) AS step_id, parent_step_id AS next_step_id, parent_key AS next_key, run_key AS visited
  FROM run_nodes AS run
  WHERE parent_key IS NOT NULL

  UNION ALL
  SELECT chain.run_id, chain.run_key, chain.started_at, chain.distance + 1, ancestor.run_id, ancestor.run_key,
    ancestor.pipeline_name, ancestor.started_at, ancestor.asset_id, ancestor.factory, ancestor.workspace_id, ancestor.use_case,
    ancestor.subject_table, chain.next_step_id, ancestor.parent_step_id, ancestor.parent_key, chain.visited || ', ' || ancestor.run_key
  FROM chain
  JOIN run_nodes AS ancestor ON ancestor.run_key = chain.next_key
  -- Databricks recurses 100 times at most.
  WHERE NOT lists(chain.visited, chain.next_key) AND chain.distance < 96
),

-- The chains that end without a root: they come back to a run, or are too long.
loose_ends AS (
  SELECT run_key, next_key FROM chain WHERE next_key IS NOT NULL AND (lists(visited, next_key) OR distance = 96)
),

cuts AS (
  SELECT loose_ends.run_key, coalesce(member.distance, 0) AS root_distance
  FROM loose_ends
  LEFT JOIN chain AS member ON member.run_key = loose_ends.run_key AND lists(member.visited, loose_ends.next_key)
  QUALIFY row_number() OVER (PARTITION BY loose_ends.run_key ORDER BY member.ancestor_started_at, member.ancestor_key) = 1
)

SELECT run_id, chain.run_key, started_at, distance, ancestor_run_id,
  CASE WHEN coalesce(distance <= cuts.root_distance, true) THEN ancestor_key END AS ancestor_key,
  ancestor_name, asset_id, factory, workspace_id, use_case, subject_table, step_id
FROM chain
LEFT JOIN cuts ON cuts.run_key = chain.run_key
WHERE distance > 0
