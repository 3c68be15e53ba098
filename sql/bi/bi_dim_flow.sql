-- description: The flows of each Lakeflow pipeline, under their latest names.
-- grain: one row per pipeline, dataset and flow
-- storage: table or view
-- key: flow_key
-- columns:
--   target_dataset STRING: The dataset that the flow writes.
SELECT flow_key, flow_name, dataset_name AS target_dataset
FROM bi_fact_flow
QUALIFY row_number() OVER (PARTITION BY flow_key ORDER BY executed_at DESC, flow_name, dataset_name) = 1
