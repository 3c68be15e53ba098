-- description: What was to be expected after each end-to-end run and each load of a table, judged from earlier ones alone:
--   how long a run should take, and when the next should start. The same moment in each of the last four weeks says when, so
--   a weekday-only load is not expected on Sunday. Each table and environment has its own rhythm, on the reporting time
--   zone's clock. Reruns, validations and runs that were cancelled or skipped are left out.
-- grain: one row per end-to-end run, and per table that was loaded inside one
-- storage: plumbing
-- scope: asset_id
-- follows: end_to_end_runs.asset_id, table_loads.asset_id, etl_audit.asset_id
-- columns:
--   table_name: The table that is loaded, or that the end-to-end run is labelled with.
--   run_key: The end-to-end run; NULL for a table's load.
--   load_key STRING: The run that holds a table's load; NULL for an end-to-end run.
--   usual_seconds DOUBLE: The median duration of the succeeded runs among the 30 before; NULL with fewer than three.
--   next_started_at TIMESTAMP: When the next run did start; NULL for the latest.
--   next_succeeded_at TIMESTAMP: For a table, when the first of its later loads succeeded.
--   next_expected_at TIMESTAMP: When the next should have started; NULL without a week of history.
--   late_at TIMESTAMP: From when it counts as late; NULL until five predictions have been tried.
-- Each pipeline's part in each end-to-end run. One that is called, or streams, may be idle with no record to say so.
WITH turns AS (
  SELECT
    asset_id,
    root_key,
    max(CASE WHEN depth = 0 THEN lower(subject_table) END) AS root_table,
    bool_or(is_continuous) OR (min(depth) > 0 AND count(*) = 1) AS is_on_demand,
    CASE WHEN bool_and(status = 'Succeeded') THEN 1 ELSE 0 END AS is_good,
    min(started_at) AS started_at
  FROM etl_audit
  WHERE NOT validate_only
  GROUP BY asset_id, root_key
),

numbered_turns AS (
  SELECT *, sum(is_good) OVER (PARTITION BY asset_id ORDER BY started_at, root_key) AS good_turns FROM turns
),

-- A rerun keeps a table's rhythm only if it is the first to get to the table. A failure is told as one, and so keeps it too.
loads AS (
  SELECT own.*, turn.is_on_demand, turn.is_good, turn.good_turns, min(own.succeeded_at) OVER same_work AS first_succeeded_at,
    row_number() OVER (
      PARTITION BY own.subject_id, coalesce(own.repeated_run_id, own.root_run_id), own.window_start ORDER BY own.started_at, own.run_key, own.table_name
    ) AS attempt
  FROM table_loads AS own
  LEFT JOIN numbered_turns AS turn ON turn.asset_id = own.asset_id AND turn.root_key = own.root_key
  WHERE (own.status NOT IN ('Cancelled', 'Skipped') OR own.is_blocked) AND NOT (own.is_future OR own.is_inner) AND own.started_at IS NOT NULL
    -- A root that is labelled with the table has that rhythm already.
    AND lower(own.table_name) IS DISTINCT FROM turn.root_table
  WINDOW same_work AS (PARTITION BY own.subject_id, coalesce(own.repeated_run_id, own.root_run_id), own.window_start)
),

starts AS (
  SELECT asset_id, subject_id(environment, asset_id, subject_table, NULL) AS subject_id, environment, subject_table AS table_name,
    run_key AS start_key, false AS is_table, CAST(NULL AS TIMESTAMP) AS window_start, started_at,
    CASE WHEN status = 'Succeeded' THEN duration_seconds END AS good_seconds, CAST(NULL AS TIMESTAMP) AS succeeded_at,
    false AS is_on_demand, 0 AS is_good, CAST(NULL AS BIGINT) AS good_turns
  FROM end_to_end_runs
  WHERE root_status NOT IN ('Cancelled', 'Skipped') AND NOT (validate_only OR is_future OR is_rerun(source, root_run_id, rerun_group_id))

  UNION ALL
  SELECT asset_id, subject_id, environment, table_name, run_key, true, window_start, started_at, NULL, first_succeeded_at,
    is_on_demand, is_good, good_turns
  FROM loads
  WHERE attempt = 1
),

gaps AS (
  SELECT
    *,
    row_number() OVER in_order AS number,
    from_utc_timestamp(started_at, :time_zone) AS clock,
    lead(started_at) OVER in_order AS next_started_at,
    seconds_between(lag(started_at) OVER in_order, started_at) AS gap,
    -- Until its next load its pipeline went through without it, or else it is not known to have been asked to run.
    is_on_demand OR lead(good_turns - is_good) OVER in_order > good_turns AS was_passed_over
  FROM (SELECT *, CASE WHEN is_table THEN 'table ' ELSE 'run ' END || subject_id AS series FROM starts)
  WINDOW in_order AS (PARTITION BY series ORDER BY started_at, start_key)
),

runs AS (
  SELECT
    *,
    percentile(gap, 0.5) OVER recent AS usual_gap,
    max(gap) OVER (PARTITION BY series ORDER BY number ROWS 5 PRECEDING) AS longest_gap,
    CASE WHEN count(good_seconds) OVER earlier >= 3 THEN percentile(good_seconds, 0.5) OVER earlier END AS usual_seconds,
    min(succeeded_at) OVER (PARTITION BY series ORDER BY number DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS next_succeeded_at
  FROM gaps
  WINDOW
    recent AS (PARTITION BY series ORDER BY number ROWS 20 PRECEDING),
    earlier AS (PARTITION BY series ORDER BY number ROWS BETWEEN 30 PRECEDING AND 1 PRECEDING)
),

-- A question stands half a usual gap after this run's start, some weeks back. The first start after it is that week's answer.
timeline AS (
  SELECT series, number, weeks, CASE WHEN weeks = 0 THEN clock END AS clock,
    CASE WHEN weeks = 0 THEN clock ELSE plus_seconds(clock, usual_gap / 2 - weeks * 604800) END AS moment
  FROM (SELECT series, number, clock, usual_gap, explode(array(0, 1, 2, 3, 4)) AS weeks FROM runs)
  WHERE weeks = 0 OR usual_gap < 302400
),

answers AS (
  SELECT series, number, sort_array(collect_list(unix_millis(answer) + weeks * 604800000L), false) AS millis
  FROM (
    SELECT
      series,
      number,
      weeks,
      moment,
      min(clock) OVER (PARTITION BY series ORDER BY moment DESC) AS answer,
      min(clock) OVER (PARTITION BY series) AS first_start
    FROM timeline
  )
  WHERE weeks > 0 AND moment >= first_start
  GROUP BY series, number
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
  LEFT JOIN answers ON answers.series = runs.series AND answers.number = runs.number
),

errors AS (
  SELECT *, CASE WHEN was_passed_over AND delay > greatest(1800, usual_gap / 2) THEN delay END AS absence
  FROM (
    SELECT
      *,
      abs(seconds_between(next_expected_at, next_started_at)) AS error_seconds,
      seconds_between(coalesce(next_expected_at, plus_seconds(started_at, usual_gap)), next_started_at) AS delay
    FROM predictions
  )
)

SELECT
  asset_id,
  subject_id,
  environment,
  table_name,
  CASE WHEN NOT is_table THEN start_key END AS run_key,
  CASE WHEN is_table THEN start_key END AS load_key,
  started_at,
  window_start,
  round(usual_seconds) AS usual_seconds,
  round(usual_gap) AS usual_gap_seconds,
  next_started_at,
  next_succeeded_at,
  next_expected_at,
  -- Slack: a quarter of the wait, from 30 minutes to 3 hours; and more for a load whose starts have been hard to predict.
  CASE WHEN count(error_seconds) OVER earlier >= 5 THEN plus_seconds(next_expected_at, round(greatest(
    1800,
    least(seconds_between(started_at, next_expected_at) / 4, 10800),
    6 * percentile(error_seconds, 0.75) OVER earlier,
    -- A table that is passed over more than one time in twenty is loaded on a condition.
    CASE WHEN 20 * count(absence) OVER long_before > count(*) OVER long_before THEN 3.5 * max(absence) OVER long_before END
  ))) END AS late_at
FROM errors
WINDOW
  earlier AS (PARTITION BY series ORDER BY number ROWS BETWEEN 30 PRECEDING AND 1 PRECEDING),
  long_before AS (PARTITION BY series ORDER BY number ROWS BETWEEN 100 PRECEDING AND 1 PRECEDING)
