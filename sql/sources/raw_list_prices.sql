-- description: Snapshots of system.billing.list_prices.
-- grain: one row per price period, as it was when read; rows may repeat
-- columns:
--   price_start_time TIMESTAMP: When the price came into force.
--   price_end_time TIMESTAMP: When it ended; NULL if it was still in force.
--   currency_code STRING: The price's currency.
--   unit_price DECIMAL(15, 9): The effective list price of one unit, or else the default price.
WITH parsed AS (
  SELECT *, from_json(record, '
    sku_name STRING, cloud STRING, usage_unit STRING, currency_code STRING,
    price_start_time STRING, price_end_time STRING, pricing STRING') AS r
  FROM records
),

nested AS (
  SELECT *, from_json(r.pricing, '`default` STRING, effective_list STRUCT<`default` STRING>') AS pricing FROM parsed
),

priced AS (
  SELECT
    *,
    try_cast(coalesce(pricing.effective_list.`default`, pricing.`default`) AS DECIMAL(15, 9)) AS unit_price,
    try_cast(r.price_start_time AS TIMESTAMP) AS price_start_time
  FROM nested
)

SELECT
  file,
  position,
  CASE
    WHEN r.sku_name IS NULL THEN unreadable(record, 'it has no sku_name')
    WHEN price_start_time IS NULL THEN 'its price_start_time is missing or not in ISO 8601'
    WHEN try_cast(r.price_end_time AS TIMESTAMP) IS NULL AND r.price_end_time <> '' THEN 'its price_end_time is not in ISO 8601'
    WHEN unit_price IS NULL THEN 'its pricing holds no price'
  END AS problem,
  r.sku_name,
  r.cloud,
  r.usage_unit,
  r.currency_code,
  price_start_time,
  try_cast(r.price_end_time AS TIMESTAMP) AS price_end_time,
  unit_price
FROM priced
