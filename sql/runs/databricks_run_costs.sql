-- description: The list cost of each job run and pipeline update, corrections included. Bills arrive up to 12 hours
--   after a run, so a recent cost may still grow.
-- grain: one row per workspace and run with usage
-- storage: view
-- scope: run_id
-- follows: raw_usage.run_id
-- columns:
--   unpriced_records BIGINT: Usage records with no list price in force. With any, the cost is unknown.
WITH usage AS (
  SELECT *
  FROM raw_usage
  QUALIFY row_number() OVER (PARTITION BY workspace_id, run_id, record_id, record_type ORDER BY usage_quantity) = 1
),

price_periods AS (
  -- A period that was stored while open comes again once it is closed.
  SELECT *
  FROM raw_list_prices
  WHERE currency_code = :currency
  QUALIFY row_number() OVER (
    PARTITION BY sku_name, cloud, usage_unit, price_start_time ORDER BY price_end_time NULLS LAST, loaded_at DESC, unit_price
  ) = 1
),

prices AS (
  SELECT
    *,
    least(
      price_end_time, lead(price_start_time) OVER (PARTITION BY sku_name, cloud, usage_unit ORDER BY price_start_time)
    ) AS ends_at
  FROM price_periods
)

SELECT
  usage.workspace_id,
  usage.run_id,
  CASE WHEN count(prices.unit_price) = count(*) THEN round(sum(usage.usage_quantity * prices.unit_price), 8) END AS list_cost,
  count(*) - count(prices.unit_price) AS unpriced_records
FROM usage
LEFT JOIN prices
  ON prices.sku_name = usage.sku_name AND prices.cloud <=> usage.cloud AND prices.usage_unit <=> usage.usage_unit
  AND prices.price_start_time <= usage.usage_start_time
  AND usage.usage_start_time < coalesce(prices.ends_at, TIMESTAMP '9999-01-01 00:00:00')
GROUP BY usage.workspace_id, usage.run_id
