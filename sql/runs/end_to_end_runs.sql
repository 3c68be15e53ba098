-- description: Each run without a parent, together with everything that it started in ADF and Databricks.
-- grain: one row per root run
-- key: root_run_id, run_key
-- columns:
--   status: Running while any member is open; after that, the root's status.
--   root_status STRING: The status of the root run alone.
--   started_at: The first start of any member.
--   ended_at: The last end of any member; NULL while one is open.
--   rows_read: The rows that all members read.
--   rows_copied: The rows that all members copied.
--   rows_dropped: The rows that all members dropped.
--   list_cost: The list cost of all members; NULL if none has usage, or some usage has no price.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
WITH trees AS (
  SELECT
    root_key,
    bool_or(is_open(status)) AS is_running,
    bool_or(is_continuous) AS is_continuous,
    min(started_at) AS started_at,
    max(ended_at) AS ended_at,
    count(*) AS run_count,
    count_if(status = 'Failed') AS failed_run_count,
    sum(rows_read) AS rows_read,
    sum(rows_copied) AS rows_copied,
    sum(rows_dropped) AS rows_dropped,
    sum(list_cost) AS priced_cost,
    bool_or(has_unpriced_usage) AS has_unpriced_usage
  FROM etl_audit
  GROUP BY root_key
)

SELECT
  root.source,
  root.run_kind,
  root.factory,
  root.workspace_id,
  root.root_run_id,
  root.use_case,
  root.pipeline_id,
  root.pipeline_name,
  root.subject_table,
  CASE WHEN trees.is_running THEN 'Running' ELSE root.status END AS status,
  root.status AS root_status,
  trees.started_at,
  CASE WHEN NOT trees.is_running THEN trees.ended_at END AS ended_at,
  root.run_date,
  CASE WHEN NOT trees.is_running THEN seconds_between(trees.started_at, trees.ended_at) END AS duration_seconds,
  root.first_failed_at,
  trees.is_continuous,
  trees.run_count,
  trees.failed_run_count,
  trees.rows_read,
  trees.rows_copied,
  trees.rows_dropped,
  CASE WHEN NOT trees.has_unpriced_usage THEN trees.priced_cost END AS list_cost,
  trees.has_unpriced_usage,
  root.environment,
  root.owner_name,
  root.severity,
  root.rerun_group_id,
  root.trigger_type,
  root.validate_only,
  root.is_future,
  root.run_url,
  root.asset_id,
  root.run_key
FROM etl_audit AS root
JOIN trees ON trees.root_key = root.run_key
WHERE root.depth = 0
