-- description: Which dataset each Lakeflow flow reads, as its pipeline last defined it. A dataset that reads nothing from
--   its own pipeline hangs on the pipeline itself.
-- grain: one row per pair of assets
-- storage: view
WITH definitions AS (
  SELECT update_id, coalesce(dataset_name, flow_name) AS logged_name, input_datasets
  FROM raw_pipeline_events
  WHERE event_type = 'flow_definition'
),

latest AS (
  SELECT *
  FROM dq_update_result
  WHERE run_id IN (SELECT update_id FROM definitions) AND NOT validate_only
  -- An update that has not completed may not have defined everything.
  QUALIFY row_number() OVER (PARTITION BY pipeline_id ORDER BY execution_status = 'Completed' DESC, started_at DESC, run_id) = 1
),

reads AS (
  SELECT latest.*, definitions.logged_name, explode(array_append(coalesce(definitions.input_datasets, array()), '')) AS input
  FROM latest
  JOIN definitions ON definitions.update_id = latest.run_id
),

datasets AS (
  -- A view's name means something only inside its pipeline.
  SELECT datasets.run_id, logged_name, CASE WHEN is_view THEN concat_ws('.', pipeline_name, dataset_name) ELSE dataset_name END AS name
  FROM dq_datasets AS datasets
  JOIN latest ON latest.run_id = datasets.run_id
),

named AS (
  SELECT
    reads.pipeline_id,
    CASE
      WHEN reads.input = '' THEN asset_id('pipeline', reads.workspace_id, reads.pipeline_id)
      ELSE 'dataset/' || coalesce(source.name, qualified_name(reads.input, reads.catalog_name, reads.schema_name))
    END AS upstream_id,
    'dataset/' || coalesce(target.name, qualified_name(reads.logged_name, reads.catalog_name, reads.schema_name)) AS asset_id
  FROM reads
  LEFT JOIN datasets AS source ON source.run_id = reads.run_id AND source.logged_name = reads.input
  LEFT JOIN datasets AS target ON target.run_id = reads.run_id AND target.logged_name = reads.logged_name
  QUALIFY reads.input <> '' OR count(source.name) OVER (PARTITION BY reads.pipeline_id, reads.logged_name) = 0
)

SELECT DISTINCT pipeline_id, upstream_id, asset_id FROM named WHERE upstream_id <> asset_id
