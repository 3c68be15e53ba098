-- description: The rows of every kind of finding that opens incidents, in one shape. A column that a kind does not give is
--   NULL. Each kind is recomputed by its own scope.
-- grain: one row per kind, subject and run, also while it waits for its source's clock
-- storage: plumbing
-- gathers: kinds
-- scope: scope_id
CREATE TABLE kind_findings (
  kind STRING,
  scope_id STRING COMMENT 'The kind, and the value of its own scope.',
  subject STRING,
  subject_id STRING,
  detected_at TIMESTAMP,
  evidence STRING,
  waits_for STRING,
  recovered_at TIMESTAMP,
  proof_waits_for STRING,
  recovery STRING,
  is_rule_changed BOOLEAN,
  failed_at TIMESTAMP,
  made_good_by STRING,
  likely_subject_id STRING,
  symptom STRING,
  cause STRING,
  share_of_usual DOUBLE,
  usual_gap_seconds DOUBLE,
  is_noise BOOLEAN,
  severity STRING,
  owner_name STRING,
  data_product STRING,
  environment STRING,
  workspace_id STRING,
  pipeline_id STRING,
  rule_id STRING,
  rule_version INT,
  dropping_rule_id STRING,
  rows_failed BIGINT,
  rows_tested BIGINT,
  threshold DECIMAL(18, 8),
  recovered_rate DOUBLE,
  dataset_name STRING,
  table_name STRING,
  aliases ARRAY<STRING>,
  activity_name STRING,
  asset_id STRING,
  run_id STRING,
  run_key STRING
)
