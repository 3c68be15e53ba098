-- description: Which pipeline or job loads each labelled table, and which one follows: it is started by the same run, and
--   has always started after the table was written.
-- grain: one row per pair of assets
-- storage: view
WITH loads AS (
  SELECT * FROM table_loads WHERE dataset_name IS NULL
),

loaders AS (
  SELECT DISTINCT asset_id, table_name, step_name IS NULL AS is_run FROM loads
),

-- A child that is called once for each table does not read the tables before it.
called_by_table AS (
  SELECT asset_id FROM loaders WHERE is_run GROUP BY asset_id HAVING count(DISTINCT lower(table_name)) > 1
),

followers AS (
  SELECT parent_key, asset_id, max(started_at) AS started_at
  FROM etl_audit AS child
  LEFT ANTI JOIN called_by_table ON called_by_table.asset_id = child.asset_id
  WHERE parent_key IS NOT NULL
  GROUP BY parent_key, asset_id
),

-- A labelled run is a step of its parent, as a labelled activity is of its run.
written AS (
  SELECT table_name, asset_id, run_key AS within_key, coalesce(written_at, ended_at) AS written_at FROM loads WHERE status = 'Succeeded'
  UNION ALL
  SELECT table_name, asset_id, parent_key, ended_at FROM loads WHERE status = 'Succeeded' AND step_name IS NULL
),

followed AS (
  SELECT written.table_name, followers.asset_id
  FROM written
  JOIN followers ON followers.parent_key = written.within_key
  GROUP BY written.table_name, written.asset_id, followers.asset_id
  HAVING bool_and(followers.started_at >= written.written_at)
)

SELECT asset_id AS upstream_id, 'dataset/' || table_name AS asset_id FROM loaders
UNION
SELECT 'dataset/' || table_name, asset_id
FROM followed
LEFT ANTI JOIN loaders ON loaders.asset_id = followed.asset_id AND lower(loaders.table_name) = lower(followed.table_name)
