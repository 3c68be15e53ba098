-- description: Each record that a load could not read, as the loads reported it.
-- grain: one row per rejection; rows may repeat
-- storage: plumbing
-- written_with: raw_adf_events, raw_pipeline_events, raw_jobs, raw_job_run_timeline, raw_job_task_run_timeline,
--   raw_pipelines, raw_pipeline_update_timeline, raw_usage, raw_list_prices
CREATE TABLE raw_rejected_records (
  source STRING COMMENT 'adf_logs, system_tables or event_logs.',
  file STRING COMMENT 'The file or table that holds the record.',
  position BIGINT COMMENT 'The line in a file of JSON lines; otherwise the number of the record, from 1.',
  reason STRING COMMENT 'Why the record could not be read.',
  loaded_at TIMESTAMP COMMENT 'When the load met the record.'
)
