-- description: The named fields of ADF's diagnostic records, from storage blobs, Event Hub envelopes or Log Analytics.
--   Inputs, outputs and parameters are not stored.
-- grain: one row per state change of a pipeline run, activity run or trigger firing; rows may repeat
-- scope: run_id
-- columns:
--   record_kind STRING: Pipeline, Activity or Trigger.
--   run_id: The pipeline run, also on its activities' records; or the trigger firing.
--   logged_at TIMESTAMP: When ADF wrote the record.
--   annotations ARRAY<STRING>: The pipeline's annotations.
--   use_case: The parameter or user property that settings name as the use case.
--   table_name: The parameter or user property that settings name as the table. Without that setting, the one named
--     table_name, TableName or table.
--   child_run_id: The pipeline run, job run, task run or update that the activity started.
--   child_job_id: The job that the activity started, where its record names it.
--   child_workspace_id: The workspace in the activity's run URL, or in the address that a Web activity called.
WITH diagnostic AS (
  SELECT *, from_json(record, '
    time STRING, resourceId STRING, category STRING, metricName STRING, operationName STRING, status STRING,
    start STRING, `end` STRING, failureType STRING, runId STRING, groupId STRING, pipelineName STRING,
    pipelineRunId STRING, activityRunId STRING, activityName STRING, activityType STRING, activityRetryCount INT,
    recoveryStatus STRING, triggerId STRING, triggerName STRING, triggerType STRING,
    properties STRUCT<
      Output STRING, Error STRING, Message STRING, Annotations STRING, Predecessors STRING,
      Parameters STRING, SystemParameters STRING, UserProperties STRING>') AS d
  FROM records
),

log_analytics AS (
  SELECT *, CASE WHEN d.time IS NULL THEN from_json(record, '
    TimeGenerated STRING, ResourceId STRING, _ResourceId STRING, Category STRING, OperationName STRING, Status STRING,
    Start STRING, `End` STRING, FailureType STRING, RunId STRING, PipelineName STRING,
    PipelineRunId STRING, ActivityRunId STRING, ActivityName STRING, ActivityType STRING,
    TriggerId STRING, TriggerName STRING, TriggerType STRING,
    Input STRING, Output STRING, Error STRING, ErrorCode STRING, ErrorMessage STRING, Annotations STRING, Predecessors STRING,
    Parameters STRING, SystemParameters STRING, UserProperties STRING, status_s STRING, pipelineName_s STRING') END AS a
  FROM diagnostic
),

either AS (
  SELECT
    *,
    nullif(trim(coalesce(d.category, a.Category, CASE WHEN d.metricName <> '' THEN 'AllMetrics' END)), '') AS logged_category,
    lower(logged_category) AS category,
    CASE
      WHEN endswith(category, 'activityruns') THEN 'Activity'
      WHEN endswith(category, 'pipelineruns') THEN 'Pipeline'
      WHEN endswith(category, 'triggerruns') THEN 'Trigger'
    END AS record_kind,
    coalesce(d.resourceId, nullif(a.ResourceId, ''), a._ResourceId) AS resource,
    coalesce(d.activityType, a.ActivityType) AS activity_type,
    nullif(coalesce(d.properties.Output, a.Output), '') AS output_text,
    nullif(coalesce(d.properties.Parameters, a.Parameters), '') AS parameters,
    nullif(coalesce(d.properties.UserProperties, a.UserProperties), '') AS user_properties,
    coalesce(d.start, a.Start) AS start_text,
    coalesce(d.`end`, a.`End`) AS end_text,
    try_cast(start_text AS TIMESTAMP) AS logged_start,
    try_cast(end_text AS TIMESTAMP) AS logged_end,
    coalesce(
      nullif(coalesce(d.status, a.Status), ''),
      nullif(regexp_extract(coalesce(d.operationName, a.OperationName), ' - *(\\w+)$', 1), '')
    ) AS logged_status
  FROM log_analytics
),

nested AS (
  SELECT
    *,
    CASE WHEN activity_type = 'Copy' THEN from_json(output_text, '
      rowsRead DOUBLE, rowsCopied DOUBLE, rowsSkipped DOUBLE, dataRead DOUBLE, dataWritten DOUBLE,
      filesWritten DOUBLE, filesSkipped DOUBLE')
    END AS copied,
    CASE WHEN activity_type = 'Script' THEN from_json(output_text, 'recordsAffected DOUBLE, resultSetCount DOUBLE') END AS script,
    CASE WHEN activity_type IN ('ExecuteDataFlow', 'ExecuteWranglingDataflow') THEN map_values(from_json(output_text, '
      runStatus STRUCT<metrics MAP<STRING, STRUCT<rowsWritten DOUBLE, sources MAP<STRING, STRUCT<rowsRead DOUBLE>>>>>'
    ).runStatus.metrics) END AS sinks,
    CASE WHEN activity_type = 'ExecutePipeline' OR startswith(activity_type, 'Databricks') THEN
      from_json(output_text, 'pipelineRunId STRING, runPageUrl STRING, runId STRING')
    END AS called,
    CASE WHEN activity_type = 'WebActivity' THEN from_json(output_text, 'update_id STRING, run_id STRING') END AS answer,
    CASE WHEN activity_type = 'WebActivity' THEN
      from_json(coalesce(get_json_object(record, '$.properties.Input'), a.Input), 'url STRING, method STRING, body STRING')
    END AS request,
    CASE WHEN logged_status NOT IN ('Succeeded', 'InProgress') THEN
      from_json(nullif(coalesce(d.properties.Error, a.Error), ''), 'errorCode STRING, message STRING')
    END AS failure,
    try_element_at(from_json(
      nullif(coalesce(d.properties.Predecessors, a.Predecessors), ''),
      'ARRAY<STRUCT<Id STRING, Name STRING, InvokedByType STRING, PipelineRunId STRING>>'
    ), 1) AS predecessor,
    try_cast(from_json(
      nullif(coalesce(d.properties.SystemParameters, a.SystemParameters), ''), 'ExecutionStart STRING'
    ).ExecutionStart AS TIMESTAMP) AS execution_start
  FROM either
),

derived AS (
  SELECT
    *,
    coalesce(nullif(failure.message, ''), nullif(d.properties.Message, ''), a.ErrorMessage) AS error_text,
    -- Only Databricks activities: containers repeat their children's errors, URL included.
    CASE WHEN startswith(activity_type, 'Databricks') THEN
      coalesce(nullif(called.runPageUrl, ''), regexp_extract(error_text, 'https://\\S+[#/]jobs?/\\d+/runs?/\\S+', 0))
    END AS run_page,
    -- Only the call that starts a run: the answer to a poll names the run too.
    CASE WHEN upper(request.method) = 'POST'
      AND trim(request.url) RLIKE '(?i)/api/[0-9.]+/(pipelines/[^/?]+/updates|jobs/run-now|jobs/runs/submit)/?(\\?|$)'
      THEN nullif(coalesce(answer.update_id, answer.run_id), '')
    END AS requested_run_id,
    array_compact(transform(sinks, sink -> sink.rowsWritten)) AS sink_rows,
    filter(flatten(array_compact(transform(sinks, sink -> map_entries(sink.sources)))), s -> s.value.rowsRead IS NOT NULL) AS sources,
    -- A source that feeds several sinks counts once, with its highest count.
    coalesce(copied.rowsRead, total(transform(
      array_distinct(transform(sources, s -> s.key)),
      name -> array_max(transform(filter(sources, s -> s.key = name), s -> s.value.rowsRead))
    ))) AS all_read,
    coalesce(copied.rowsCopied, total(sink_rows)) AS all_copied,
    nullif(CASE record_kind
      WHEN 'Activity' THEN coalesce(d.pipelineRunId, a.PipelineRunId)
      WHEN 'Pipeline' THEN coalesce(d.runId, a.RunId)
      WHEN 'Trigger' THEN coalesce(d.triggerId, a.TriggerId)
    END, '') AS run_id,
    nullif(coalesce(d.activityRunId, a.ActivityRunId), '') AS activity_run_id,
    try_cast(coalesce(d.time, a.TimeGenerated) AS TIMESTAMP) AS logged_at
  FROM nested
)

SELECT
  file,
  position,
  CASE
    WHEN category IS NULL THEN unreadable(record, 'not an ADF log record: it has no category')
    WHEN record_kind IS NULL
      THEN 'its category is not known: ' || CASE WHEN category RLIKE '^[\\w ./-]{1,60}$' THEN logged_category ELSE 'others' END
    WHEN run_id IS NULL AND coalesce(a.status_s, a.pipelineName_s) IS NOT NULL
      THEN 'it is a row of AzureDiagnostics; set the destination table of the diagnostic setting to Resource specific, '
        || 'and export ADFPipelineRun, ADFActivityRun and ADFTriggerRun'
    WHEN logged_at IS NULL THEN 'its time is missing or not in ISO 8601'
    WHEN is_misread(start_text, logged_start) OR is_misread(end_text, logged_end) THEN 'its start or end is not in ISO 8601'
    WHEN logged_status IS NULL AND logged_end > TIMESTAMP '2000-01-01 00:00:00' AND coalesce(d.operationName, a.OperationName) IS NULL
      THEN 'it has an end and no status'
    WHEN resource IS NULL THEN 'it has no resource id'
    WHEN run_id IS NULL OR (record_kind = 'Activity' AND activity_run_id IS NULL) THEN 'it has no run id'
    ELSE coalesce(
      impossible_time(greatest(logged_at, logged_start, logged_end, execution_start), current_timestamp()),
      impossible_count(array(
        all_read, all_copied, array_min(sink_rows), copied.rowsSkipped, copied.dataRead, copied.dataWritten,
        copied.filesWritten, copied.filesSkipped, d.activityRetryCount, greatest(script.recordsAffected, 0)
      ))
    )
  END AS problem,
  record_kind,
  lower(substring_index(resource, '/', -1)) AS factory,
  CASE WHEN record_kind = 'Pipeline' THEN lower(resource) END AS resource_id,
  run_id,
  logged_at,
  coalesce(logged_status, 'InProgress') AS source_status,
  -- A time that has not come yet is logged as the year 1601.
  CASE WHEN logged_start > TIMESTAMP '2000-01-01 00:00:00' THEN logged_start END AS started_at,
  CASE WHEN logged_end > TIMESTAMP '2000-01-01 00:00:00' THEN logged_end END AS ended_at,
  CASE WHEN execution_start > TIMESTAMP '2000-01-01 00:00:00' THEN execution_start END AS execution_started_at,
  coalesce(d.pipelineName, a.PipelineName) AS pipeline_name,
  d.groupId AS rerun_group_id,
  nullif(predecessor.PipelineRunId, '') AS parent_run_id,
  coalesce(d.triggerName, a.TriggerName, predecessor.Name) AS trigger_name,
  coalesce(d.triggerType, a.TriggerType, predecessor.InvokedByType) AS trigger_type,
  CASE WHEN record_kind = 'Pipeline' THEN
    from_json(nullif(coalesce(d.properties.Annotations, a.Annotations), ''), 'ARRAY<STRING>')
  END AS annotations,
  coalesce(label_value(parameters, :use_case_parameter), label_value(user_properties, :use_case_user_property)) AS use_case,
  coalesce(
    table_label(parameters, :table_name_parameter, :table_name_is_unset),
    table_label(user_properties, :table_name_user_property, :table_name_is_unset)
  ) AS table_name,
  activity_run_id,
  coalesce(d.activityName, a.ActivityName) AS activity_name,
  activity_type,
  d.activityRetryCount AS retry_count,
  try_cast(all_read AS BIGINT) AS rows_read,
  try_cast(all_copied AS BIGINT) AS rows_copied,
  try_cast(copied.rowsSkipped AS BIGINT) AS rows_skipped,
  try_cast(copied.dataRead AS BIGINT) AS bytes_read,
  try_cast(copied.dataWritten AS BIGINT) AS bytes_written,
  try_cast(copied.filesWritten AS BIGINT) AS files_written,
  coalesce(called.pipelineRunId, nullif(regexp_extract(run_page, '/runs?/(\\d+)', 1), ''), called.runId, requested_run_id) AS child_run_id,
  nullif(CASE
    WHEN requested_run_id = answer.run_id THEN regexp_extract(get_json_object(request.body, '$.job_id'), '^\\d+$', 0)
    ELSE regexp_extract(run_page, '[#/]jobs?/(\\d+)', 1)
  END, '') AS child_job_id,
  nullif(regexp_extract(
    CASE WHEN requested_run_id IS NULL THEN run_page ELSE request.url END, '(?://adb-|[?&]o=)(\\d+)', 1
  ), '') AS child_workspace_id,
  nullif(coalesce(d.failureType, a.FailureType), '') AS failure_type,
  -- A Fail activity's code is free text.
  nullif(regexp_extract(coalesce(failure.errorCode, a.ErrorCode), '^(-?\\d{1,6}|[A-Za-z][A-Za-z_.-]*\\d?[A-Za-z_.-]*)$', 0), '') AS error_code,
  clean_error(error_text, :only_error_codes) AS error_message,
  try_cast(copied.filesSkipped AS BIGINT) AS files_skipped,
  CASE WHEN lower(d.recoveryStatus) = 'skip' THEN true END AS is_replayed,
  CASE WHEN endswith(predecessor.InvokedByType, 'Trigger') THEN nullif(predecessor.Id, '') END AS trigger_run_id,
  -- A script that only selects affects no rows, and is no empty load.
  CASE WHEN script.recordsAffected > 0 OR (script.recordsAffected = 0 AND coalesce(script.resultSetCount, 0) = 0)
    THEN try_cast(script.recordsAffected AS BIGINT)
  END AS rows_affected
FROM derived
WHERE CASE
  WHEN record_kind IS NOT NULL THEN :include_debug_runs OR NOT startswith(category, 'sandbox')
  -- A factory's other categories share the storage account. They are not faults.
  ELSE category IS NULL OR NOT category RLIKE '^(allmetrics$|ssis|airflow)'
END
