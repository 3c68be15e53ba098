-- Whether a row of the registry applies to a pipeline: by its id, else by its name, else to any.
CREATE FUNCTION covers_pipeline(rule_pipeline_id STRING, rule_pipeline_name STRING, pipeline_id STRING, pipeline_name STRING)
RETURNS BOOLEAN
RETURN CASE
  WHEN rule_pipeline_id IS NOT NULL THEN rule_pipeline_id = lower(pipeline_id)
  ELSE rule_pipeline_name IS NULL OR lower(rule_pipeline_name) = lower(pipeline_name)
END
