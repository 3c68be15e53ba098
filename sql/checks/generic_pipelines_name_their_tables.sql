-- description: Notes the ADF pipelines that seem to load many tables and label none, and the setting that would help. Such a
--   pipeline is watched only as a whole.
-- checks: etl_audit
-- runs: daily
-- severity: note
WITH unlabelled AS (
  SELECT * FROM etl_audit WHERE source = 'ADF' AND subject_table IS NULL
),

-- An Until loop repeats its steps for the pages of one table.
loops AS (
  SELECT DISTINCT factory || '/' || pipeline_run_id AS run_key FROM adf_activity_runs WHERE activity_type = 'Until'
),

repeated AS (
  SELECT run.asset_id, run.pipeline_name, true AS is_copy, run.started_at
  FROM adf_activity_runs AS activity
  JOIN unlabelled AS run ON run.run_id = activity.pipeline_run_id AND run.factory = activity.factory
  LEFT ANTI JOIN loops ON loops.run_key = run.run_key
  WHERE activity.activity_type = 'Copy' AND activity.status = 'Succeeded' AND activity.table_name IS NULL
  GROUP BY run.asset_id, run.pipeline_name, run.run_key, run.started_at, activity.activity_name
  HAVING count(*) >= 5

  UNION ALL
  SELECT asset_id, pipeline_name, false, max(started_at)
  FROM unlabelled AS child
  LEFT ANTI JOIN loops ON loops.run_key = child.parent_key
  WHERE parent_key IS NOT NULL AND rows_unlabelled IS NOT NULL
  GROUP BY asset_id, pipeline_name, parent_key
  HAVING count(*) >= 5
),

-- A pipeline that has been given a label since needs no advice.
advised AS (
  SELECT is_copy, first_names(sort_array(collect_set(pipeline_name))) AS names
  FROM repeated
  LEFT JOIN (SELECT asset_id, max(started_at) AS started_at FROM table_loads GROUP BY asset_id) AS labelled ON labelled.asset_id = repeated.asset_id
  WHERE coalesce(labelled.started_at < repeated.started_at, true)
  GROUP BY is_copy
)

SELECT CASE
  WHEN is_copy THEN 'A Copy is repeated with no table label in ' || names || ', so its tables are not watched one by one. Give the Copy a '
    || 'user property that holds the table, and set `labels: {table_name: {user_property: <its name>}}`.'
  ELSE 'A child pipeline is called again and again with no table label (' || names || '), so its tables are not watched one by one. '
    || 'Name the parameter that holds the table with `labels: {table_name: {parameter: <its name>}}`.'
END AS message
FROM advised
