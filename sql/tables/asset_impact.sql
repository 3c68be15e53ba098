-- description: What lies downstream of each pipeline, job and dataset, up to 40 steps away. It changes only when the
--   estate's shape or the registry does.
-- grain: one row per asset that has datasets downstream
-- columns:
--   downstream_datasets ARRAY<STRING>: Every table downstream, in the order of their names.
--   downstream_products ARRAY<STRING>: The data products that those belong to, by the registry, by settings or by their use case.
--   affected_datasets: The first twenty tables downstream, and how many more.
--   affected_data_products: The first twenty of their data products.
-- Nothing says which table of a generic pipeline reads what, so a walk reaches them only from that pipeline itself.
WITH RECURSIVE onward AS (
  SELECT upstream_id, asset_id
  FROM asset_edges
  QUALIFY NOT (startswith(asset_id, 'dataset/') AND upstream_id RLIKE '^(adf|job)/')
    OR count_if(startswith(asset_id, 'dataset/')) OVER (PARTITION BY upstream_id) <= 20
),

walk AS (
  SELECT upstream_id AS start_id, asset_id, 1 AS distance FROM asset_edges
  UNION ALL
  SELECT DISTINCT walk.start_id, edges.asset_id, walk.distance + 1
  FROM walk
  JOIN onward AS edges ON edges.upstream_id = walk.asset_id
  WHERE edges.asset_id <> walk.start_id AND walk.distance < 40
),

reached AS (
  SELECT DISTINCT start_id, substring(asset_id, 9) AS dataset_name FROM walk WHERE startswith(asset_id, 'dataset/')
),

products AS (
  SELECT DISTINCT datasets.dataset_name, rule.data_product
  FROM (SELECT DISTINCT dataset_name FROM reached) AS datasets
  JOIN dq_rule_versions AS rule
    ON lower(substring_index(rule.dataset, '.', -1)) = lower(substring_index(datasets.dataset_name, '.', -1))
    AND name_ends_with(datasets.dataset_name, rule.dataset) AND rule.valid_to IS NULL
  UNION
  SELECT substring(asset_id, 9), data_product FROM asset_edges WHERE data_product IS NOT NULL
),

lists AS (
  SELECT start_id, sort_array(collect_set(reached.dataset_name)) AS datasets, sort_array(collect_set(data_product)) AS products
  FROM reached
  LEFT JOIN products ON products.dataset_name = reached.dataset_name
  GROUP BY start_id
)

SELECT
  start_id AS asset_id,
  datasets AS downstream_datasets,
  CASE WHEN size(products) > 0 THEN products END AS downstream_products,
  first_names(datasets) AS affected_datasets,
  first_names(products) AS affected_data_products
FROM lists
