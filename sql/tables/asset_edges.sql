-- description: The estate's shape. It seldom changes, and so spares asset_impact its walk in most cycles.
-- grain: one row per pair of assets
-- storage: plumbing
-- columns:
--   data_product: If the downstream asset is a table, the data product of its latest load that has one.
WITH products AS (
  SELECT table_name, max(named_struct('day', run_date, 'name', data_product)).name AS data_product
  FROM table_loads
  WHERE data_product IS NOT NULL AND run_date IS NOT NULL
  GROUP BY table_name
)

SELECT edges.upstream_id, edges.asset_id, products.data_product
FROM (
  SELECT upstream_id, asset_id FROM run_edges
  UNION
  SELECT upstream_id, asset_id FROM dataset_edges
  UNION
  SELECT upstream_id, asset_id FROM table_edges
) AS edges
LEFT JOIN products ON 'dataset/' || products.table_name = edges.asset_id
