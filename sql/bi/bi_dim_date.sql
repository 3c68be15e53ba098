-- description: Every day of each year that has a fact, in the reporting time zone.
-- grain: one row per day, and Unknown for facts without one
-- storage: table or view
-- key: date_key
-- columns:
--   calendar_date DATE: The day; NULL for Unknown.
--   calendar_year INT: The year.
--   year_quarter STRING: Such as 2026-Q4.
--   year_month STRING: Such as 2026-11.
--   week_start DATE: The Monday of the day's week.
--   weekday_number INT: 1 for Monday to 7 for Sunday.
--   weekday_name STRING: Monday to Sunday.
WITH used AS (
  SELECT date_key FROM bi_dim_run UNION SELECT date_key FROM bi_fact_flow UNION SELECT date_key FROM bi_fact_incident
),

years AS (
  SELECT DISTINCT year(date_key) AS calendar_year FROM used WHERE date_key <> DATE '1900-01-01'
),

days AS (
  SELECT calendar_year, CAST(date_add(make_date(calendar_year, 1, 1), CAST(days_gone AS INT)) AS DATE) AS calendar_date
  FROM years CROSS JOIN (SELECT explode(sequence(0, 365)) AS days_gone)
)

SELECT
  calendar_date AS date_key,
  calendar_date,
  calendar_year,
  calendar_year || '-Q' || quarter(calendar_date) AS year_quarter,
  left(CAST(calendar_date AS STRING), 7) AS year_month,
  CAST(date_trunc('WEEK', calendar_date) AS DATE) AS week_start,
  weekday(calendar_date) + 1 AS weekday_number,
  date_format(calendar_date, 'EEEE') AS weekday_name
FROM days
WHERE year(calendar_date) = calendar_year

UNION ALL

SELECT date_key, NULL, NULL, 'Unknown', 'Unknown', NULL, NULL, 'Unknown' FROM used WHERE date_key = DATE '1900-01-01'
