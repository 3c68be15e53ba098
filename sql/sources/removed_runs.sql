-- description: The runs that `retention_days` has removed. A source that is read again does not bring them back.
-- grain: one row per removed run or trigger firing
-- storage: plumbing
-- key: run_id
CREATE TABLE removed_runs (
  run_id STRING COMMENT 'The run or trigger firing.',
  last_at TIMESTAMP COMMENT 'The last time in its end-to-end run. A record with a later time is new, and loads.',
  removed_at TIMESTAMP COMMENT 'When it was removed.'
)
