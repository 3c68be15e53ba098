-- description: Snapshots of the rows of system.billing.usage that belong to a job run or a pipeline update.
-- grain: one row per usage record and record type; rows may repeat
-- scope: run_id
-- columns:
--   record_id STRING: The usage record.
--   record_type STRING: ORIGINAL, RETRACTION or RESTATEMENT.
--   run_id: The job run that the usage belongs to, or else the update.
--   usage_start_time TIMESTAMP: When the usage began. It picks the price.
--   usage_quantity DECIMAL(22, 13): The amount used; negative in a retraction.
WITH parsed AS (
  SELECT *, from_json(record, '
    record_id STRING, record_type STRING, workspace_id STRING, sku_name STRING, cloud STRING, usage_unit STRING,
    usage_start_time STRING, usage_quantity STRING, usage_metadata STRING') AS r
  FROM records
),

nested AS (
  SELECT *, from_json(r.usage_metadata, 'job_run_id STRING, dlt_update_id STRING') AS metadata FROM parsed
),

owned AS (
  SELECT
    *,
    coalesce(nullif(metadata.job_run_id, ''), nullif(metadata.dlt_update_id, '')) AS run_id,
    try_cast(r.usage_start_time AS TIMESTAMP) AS usage_start_time,
    try_cast(r.usage_quantity AS DECIMAL(22, 13)) AS usage_quantity,
    CASE
      WHEN r.record_id IS NULL THEN unreadable(record, 'it has no record_id')
      WHEN usage_start_time IS NULL THEN 'its usage_start_time is missing or not in ISO 8601'
      WHEN usage_quantity IS NULL THEN 'its usage_quantity is not a number'
      WHEN r.usage_metadata IS NULL THEN 'it has no usage_metadata'
      WHEN run_id IS NOT NULL AND r.workspace_id IS NULL THEN 'it has no workspace_id'
      WHEN run_id IS NULL AND r.usage_metadata <> '' THEN nullif(unreadable(r.usage_metadata, ''), '') || ' in usage_metadata'
      WHEN run_id IS NOT NULL THEN impossible_time(usage_start_time, current_timestamp())
    END AS problem
  FROM nested
)

SELECT
  file,
  position,
  problem,
  r.record_id,
  r.record_type,
  r.workspace_id,
  run_id,
  r.sku_name,
  r.cloud,
  r.usage_unit,
  usage_start_time,
  usage_quantity
FROM owned
WHERE run_id IS NOT NULL OR problem IS NOT NULL
