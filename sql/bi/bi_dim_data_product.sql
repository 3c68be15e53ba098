-- description: The registry's data products and the runs' use cases. Names that differ only in letter case are one.
-- grain: one row per data product, and Unknown for facts without one
-- storage: table or view
-- key: data_product_key
-- columns:
--   data_product: The data product or use case.
SELECT data_product_key, coalesce(min(data_product), 'Unknown') AS data_product
FROM (
  SELECT data_product_key, data_product FROM bi_monitoring_history
  UNION ALL SELECT data_product_key, use_case FROM bi_dim_run
  UNION ALL SELECT data_product_key, data_product FROM bi_fact_incident
  UNION ALL SELECT data_product_key, data_product FROM bi_fact_table_status
)
GROUP BY data_product_key
