-- description: Each run's rows, duration or cost, with the range that the same hour of earlier days suggests.
--   A run with too little history has no row, and neither has one that is unusual only as it came out of turn.
-- grain: one row per kind, subject and judged run
-- scope: slot
-- follows: anomaly_series.slot
-- looks_back: 146 days
-- columns:
--   run_date: The run's day, in the reporting time zone.
--   table_name: For rows, the table that a label names.
--   rerun_group_id: Shared by a run and its reruns.

-- On a log scale, where weekdays and growth add up. Medians keep past incidents out of every estimate.
-- looks_back is the sum of the windows that build on each other: 6 + 56 + 28 + 56.
WITH runs AS (
  SELECT
    *,
    coalesce(dataset_name, subject) AS dataset,
    day_number(slot) AS day,
    unix_millis(slot) % 86400000 AS time_of_day,
    -- In steps of 2^-20, so that all that follows is exact, and the same on every engine.
    round(ln(observed + 0.01) * 1048576) / 1048576 AS size
  FROM anomaly_series
),

weeks AS (
  SELECT *, percentile(size, 0.5) OVER (
    PARTITION BY kind, subject_id, time_of_day ORDER BY day RANGE BETWEEN 6 PRECEDING AND CURRENT ROW
  ) AS week_level
  FROM runs
),

weekdays AS (
  SELECT
    *,
    percentile(size - week_level, 0.5) OVER same_weekday AS weekday_effect,
    percentile(round(gap_seconds), 0.5) OVER same_weekday AS usual_gap,
    day - min(day) OVER same_weekday AS days_known
  FROM weeks
  WINDOW same_weekday AS (
    PARTITION BY kind, subject_id, time_of_day, day % 7
    ORDER BY day RANGE BETWEEN 56 PRECEDING AND 1 PRECEDING
  )
),

-- A new level takes over the recent one after a week. The former one is normal for a week more, in case it returns.
levels AS (
  SELECT
    *,
    weekday_effect + percentile(size - weekday_effect, 0.5) OVER (
      PARTITION BY kind, subject_id, time_of_day ORDER BY day RANGE BETWEEN 14 PRECEDING AND 1 PRECEDING
    ) AS recent,
    weekday_effect + percentile(size - weekday_effect, 0.5) OVER (
      PARTITION BY kind, subject_id, time_of_day ORDER BY day RANGE BETWEEN 28 PRECEDING AND 1 PRECEDING
    ) AS former
  FROM weekdays
),

-- How far off that was on earlier days. The median error is the growth that a level lags behind.
errors AS (
  SELECT
    *,
    percentile(size - recent, array(0.25, 0.5, 0.75)) OVER earlier AS quartiles,
    count(recent) OVER earlier AS error_count
  FROM levels
  WINDOW earlier AS (
    PARTITION BY kind, subject_id, time_of_day ORDER BY day RANGE BETWEEN 56 PRECEDING AND 1 PRECEDING
  )
),

margins AS (
  SELECT
    *,
    element_at(quartiles, 2) AS growth,
    greatest(
      -- A normal distribution's quartiles are 1.349 deviations apart. Few errors say little, and widen the range.
      tuned(:anomaly_sigmas, :anomaly_sigmas_overrides, kind, NULL, data_product, dataset)
        * (element_at(quartiles, 3) - element_at(quartiles, 1)) / 1.349 * (1 + 4 / error_count),
      ln(1 + tuned(:trivial_change, :trivial_change_overrides, kind, NULL, data_product, dataset))
    ) AS margin,
    CASE kind
      WHEN 'volume_anomaly'
        THEN tuned(:trivial_rows, :trivial_rows_overrides, kind, NULL, data_product, dataset)
      WHEN 'duration_anomaly'
        THEN tuned(:trivial_seconds, :trivial_seconds_overrides, kind, NULL, data_product, dataset)
      ELSE tuned(:trivial_cost, :trivial_cost_overrides, kind, NULL, data_product, dataset)
    END AS trivial
  FROM errors
  WHERE days_known >= 28 AND error_count >= 8 AND recent IS NOT NULL
),

ranges AS (
  SELECT
    *,
    in_hundredths(exp(recent + growth) - 0.01) AS expected,
    in_hundredths(least(exp(least(recent, former) + growth - margin), exp(recent + growth) - trivial) - 0.01)
      AS expected_low,
    in_hundredths(greatest(exp(greatest(recent, former) + growth + margin), exp(recent + growth) + trivial))
      AS expected_high
  FROM margins
)

SELECT
  kind,
  subject,
  subject_id,
  detected_at,
  started_at,
  repeated_run_id,
  run_date,
  slot,
  observed,
  expected,
  expected_low,
  expected_high,
  observed > expected_high OR (observed < expected_low AND kind = 'volume_anomaly') AS is_anomalous,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity,
  table_name,
  asset_id,
  environment,
  rerun_group_id
FROM ranges
WHERE observed BETWEEN expected_low AND expected_high
  -- A rerun has little left to load, and a run after a pause has a backlog or an earlier hour's rows.
  OR (repeated_run_id IS NULL AND (
    gap_seconds BETWEEN usual_gap / 2 AND usual_gap * 1.5
    -- But a missed day is no reason for too few rows.
    OR (gap_seconds > greatest(usual_gap, 86400) AND observed < expected_low)
  ))
