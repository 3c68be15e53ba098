-- The subject of a finding on a Lakeflow dataset. A pipeline serves one environment, so its id is enough.
CREATE FUNCTION dataset_subject(pipeline_id STRING, dataset_name STRING, part STRING) RETURNS STRING
RETURN subject_id(NULL, pipeline_id, dataset_name, part)
