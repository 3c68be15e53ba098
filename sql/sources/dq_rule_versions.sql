-- description: Every version of every rule in the registry, with the time in which it was in force.
-- grain: one row per place where a rule applies, and version
-- key: platform, pipeline_id, pipeline_name, dataset, expectation_name, valid_from
CREATE TABLE dq_rule_versions (
  rule_id STRING COMMENT 'The rule. Several places may share it.',
  rule_version INT COMMENT 'The version, counted per place.',
  platform STRING COMMENT 'Where the rule runs. Only Databricks rules match results.',
  pipeline_id STRING COMMENT 'The pipeline that the rule applies to; NULL for any.',
  pipeline_name STRING COMMENT 'The name of the pipeline that the rule applies to; NULL for any.',
  dataset STRING COMMENT 'The dataset, matched on whole trailing name parts.',
  expectation_name STRING COMMENT 'The name of the expectation in the pipeline.',
  expectation_action STRING COMMENT 'Warn, Drop or Fail, as the registry has it.',
  data_product STRING COMMENT 'The data product that the rule protects.',
  owner_name STRING COMMENT 'Who must act when the rule fails.',
  severity STRING COMMENT 'Low, Medium, High or Critical.',
  threshold DECIMAL(18, 8) COMMENT 'The highest tolerated failure rate, from 0 to 1.',
  column_name STRING COMMENT 'The column that the rule tests.',
  predicate STRING COMMENT 'The SQL condition that a good row meets.',
  valid_from TIMESTAMP COMMENT 'When the version came into force; NULL if it covers all earlier results.',
  valid_to TIMESTAMP COMMENT 'When it stopped being in force; NULL while it is.',
  declared_version INT COMMENT 'The rule_version that the registry file gave.',
  declared_valid_from TIMESTAMP COMMENT 'The valid_from that the registry file gave.',
  recorded_at TIMESTAMP COMMENT 'When a load first saw this version.'
)
