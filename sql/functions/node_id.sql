-- A finding's place in the lineage: its table, or else its pipeline or job.
CREATE FUNCTION node_id(table_name STRING, asset_id STRING) RETURNS STRING
RETURN coalesce('dataset/' || table_name, asset_id)
