-- description: Whether each configured source could be read on the last try. A row changes only when that changes.
-- grain: one row per table and place that it loads from
-- key: table_name, location
-- written_with: raw_adf_events, raw_pipeline_events, raw_jobs, raw_job_run_timeline, raw_job_task_run_timeline,
--   raw_pipelines, raw_pipeline_update_timeline, raw_usage, raw_list_prices, dq_rule_versions
CREATE TABLE source_health (
  source STRING COMMENT 'adf_logs, system_tables, event_logs or registry.',
  table_name STRING COMMENT 'The table that is loaded.',
  location STRING COMMENT 'The folder, file, storage account or workspace.',
  status STRING COMMENT 'Up, Down, or Absent where the place does not offer this table and need not.',
  message STRING COMMENT 'What went wrong.',
  since TIMESTAMP COMMENT 'When the status began.',
  last_outage_at TIMESTAMP COMMENT 'When it last went down; NULL if it never did.'
)
