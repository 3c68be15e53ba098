-- Each pipeline, job and dataset that ran within :days of the newest run: its latest run, and those of the last two days.
WITH stewards AS (
  SELECT dataset_name, max_by(data_product, executed_at) AS data_product, max_by(owner_name, executed_at) AS owner_name
  FROM dq_expectation_result
  WHERE is_registered AND executed_at >= :since
  GROUP BY dataset_name
),

runs AS (
  SELECT asset_id, without_run_suffix(coalesce(pipeline_name, pipeline_id)) AS name, use_case AS group_name, owner_name,
    run_id, status, ended_at AS at, rows_copied AS `rows`, duration_seconds, run_url AS url,
    environment, CAST(NULL AS STRING) AS pipeline_asset_id, CAST(NULL AS STRING) AS pipeline_name
  FROM etl_audit
  WHERE run_kind <> 'Pipeline update' AND started_at >= :since

  UNION ALL
  SELECT 'dataset/' || flow.dataset_name, flow.dataset_name, coalesce(run.use_case, stewards.data_product, flow.pipeline_name),
    coalesce(stewards.owner_name, run.owner_name), flow.run_id, flow.status, flow.at, flow.`rows`, flow.seconds, run.run_url,
    run.environment, run.asset_id, flow.pipeline_name
  FROM (
    -- Several flows may write one dataset. The worst of their statuses counts.
    SELECT run_id, dataset_name, max(pipeline_name) AS pipeline_name, sum(rows_written) AS `rows`,
      CASE WHEN NOT bool_or(execution_status = 'Running') THEN max(executed_at) END AS at,
      seconds_between(min(started_at), max(executed_at)) AS seconds,
      CASE
        WHEN bool_or(execution_status = 'Failed') THEN 'Failed'
        WHEN bool_or(execution_status = 'Cancelled') THEN 'Cancelled'
        WHEN bool_or(execution_status = 'Completed') THEN 'Succeeded'
        ELSE 'Skipped'
      END AS status
    FROM dq_flow_result
    WHERE executed_at >= :since
    GROUP BY run_id, dataset_name, window_start
  ) AS flow
  LEFT JOIN etl_audit AS run ON run.run_id = flow.run_id AND run.run_kind = 'Pipeline update'
  LEFT JOIN stewards ON stewards.dataset_name = flow.dataset_name
)

SELECT *, row_number() OVER (PARTITION BY asset_id ORDER BY at DESC NULLS LAST, run_id) = 1 AS is_latest
FROM runs
QUALIFY is_latest OR at >= :recent
