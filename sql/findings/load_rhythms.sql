-- description: What was to be expected after each end-to-end run, judged from earlier runs alone: how long it should take,
--   and when the next should start. The same moment in each of the last four weeks says when, so a weekday-only load is not
--   expected on Sunday. Each table and environment has its own rhythm, on the reporting time zone's clock. Reruns,
--   validations and runs that were cancelled or skipped are left out.
-- grain: one row per end-to-end run
-- storage: plumbing
-- columns:
--   usual_seconds DOUBLE: The median duration of the succeeded runs among the 30 before; NULL with fewer than three.
--   next_started_at TIMESTAMP: When the next run did start; NULL for the latest.
--   next_expected_at TIMESTAMP: When it should have; NULL without a week of history.
--   late_at TIMESTAMP: From when it counts as late; NULL until five predictions have been tried.
WITH starts AS (
  SELECT
    *,
    subject_id(environment, asset_id, subject_table, NULL) AS subject_id,
    from_utc_timestamp(started_at, :time_zone) AS clock
  FROM end_to_end_runs
  WHERE root_status NOT IN ('Cancelled', 'Skipped') AND NOT (validate_only OR is_future OR is_rerun(source, root_run_id, rerun_group_id))
),

gaps AS (
  SELECT
    asset_id,
    subject_id,
    run_key,
    started_at,
    clock,
    lead(started_at) OVER in_order AS next_started_at,
    seconds_between(lag(started_at) OVER in_order, started_at) AS gap,
    CASE WHEN status = 'Succeeded' THEN duration_seconds END AS good_seconds
  FROM starts
  WINDOW in_order AS (PARTITION BY subject_id ORDER BY started_at, run_key)
),

runs AS (
  SELECT
    *,
    percentile(gap, 0.5) OVER recent AS usual_gap,
    max(gap) OVER (PARTITION BY subject_id ORDER BY started_at, run_key ROWS 5 PRECEDING) AS longest_gap,
    CASE WHEN count(good_seconds) OVER earlier >= 3 THEN percentile(good_seconds, 0.5) OVER earlier END AS usual_seconds
  FROM gaps
  WINDOW
    recent AS (PARTITION BY subject_id ORDER BY started_at, run_key ROWS 20 PRECEDING),
    earlier AS (PARTITION BY subject_id ORDER BY started_at, run_key ROWS BETWEEN 30 PRECEDING AND 1 PRECEDING)
),

-- A question stands half a usual gap after this run's start, some weeks back. The first start after it is that week's answer.
timeline AS (
  SELECT subject_id, clock AS moment, clock, CAST(NULL AS STRING) AS asker, 0 AS weeks FROM runs
  UNION ALL
  SELECT subject_id, plus_seconds(clock, usual_gap / 2 - weeks * 604800), NULL, run_key, weeks
  FROM (SELECT subject_id, run_key, clock, usual_gap, explode(array(1, 2, 3, 4)) AS weeks FROM runs WHERE usual_gap < 302400)
),

answers AS (
  SELECT asker, sort_array(collect_list(unix_millis(answer) + weeks * 604800000L), false) AS millis
  FROM (
    SELECT
      asker,
      weeks,
      moment,
      min(clock) OVER (PARTITION BY subject_id ORDER BY moment DESC) AS answer,
      min(clock) OVER (PARTITION BY subject_id) AS first_start
    FROM timeline
  )
  WHERE asker IS NOT NULL AND moment >= first_start
  GROUP BY asker
),

predictions AS (
  SELECT
    runs.*,
    -- The second latest answer, so that one week's outage or holiday does not become the rule.
    timestamp_millis(try_element_at(millis, CASE WHEN size(millis) > 2 THEN 2 ELSE 1 END)) AS next_clock,
    CASE
      -- Weekly and monthly loads are too sparse to ask earlier weeks.
      WHEN usual_gap >= 302400 THEN plus_seconds(started_at, longest_gap)
      -- Where the clocks change in between, the later reading counts.
      ELSE greatest(to_utc_timestamp(next_clock, :time_zone), plus_seconds(started_at, seconds_between(clock, next_clock)))
    END AS next_expected_at
  FROM runs
  LEFT JOIN answers ON answers.asker = runs.run_key
),

errors AS (
  SELECT *, abs(seconds_between(next_expected_at, next_started_at)) AS error_seconds FROM predictions
)

SELECT
  asset_id,
  subject_id,
  run_key,
  started_at,
  round(usual_seconds) AS usual_seconds,
  next_started_at,
  next_expected_at,
  -- Slack: a quarter of the wait, from 30 minutes to 3 hours; and more for a load whose starts have been hard to predict.
  CASE WHEN count(error_seconds) OVER earlier >= 5 THEN plus_seconds(next_expected_at, round(greatest(
    1800,
    least(seconds_between(started_at, next_expected_at) / 4, 10800),
    6 * percentile(error_seconds, 0.75) OVER earlier
  ))) END AS late_at
FROM errors
WINDOW earlier AS (PARTITION BY subject_id ORDER BY started_at, run_key ROWS BETWEEN 30 PRECEDING AND 1 PRECEDING)
