-- description: The loads of a labelled table that had no rows, and should have had. Unlike the detector, this needs only a
--   week of history, holds for a table of any size, and never accepts emptiness as a new level.
-- grain: one row per table and empty load
-- storage: view
-- scope: subject_id
-- follows: anomaly_series.subject_id, anomaly_scores.subject_id
-- columns:
--   expected: What the detector expected, or else the rows of the last load that had some.
--   recovered_value DOUBLE: The rows of the first normal load after it.
WITH loads AS (
  SELECT
    own.*,
    coalesce(score.is_anomalous, false) AS is_anomalous,
    score.expected,
    score.expected_low,
    score.expected_high,
    day_number(own.slot) AS day,
    -- A load with rows and the empty ones after it share the first count. An empty one and the full ones after it share the second.
    count_if(own.observed > 0) OVER in_order AS full_so_far,
    count_if(own.observed = 0) OVER in_order AS empty_so_far,
    lag(own.observed) OVER in_order > 0 AS follows_rows
  FROM anomaly_series AS own
  LEFT JOIN anomaly_scores AS score ON score.kind = own.kind AND score.subject_id = own.subject_id AND score.run_id = own.run_id
  -- A rerun may have nothing left to load.
  WHERE own.kind = 'volume_anomaly' AND (own.observed > 0 OR own.repeated_run_id IS NULL)
    AND own.subject_id IN (SELECT subject_id FROM anomaly_series WHERE table_name IS NOT NULL AND observed = 0)
  WINDOW in_order AS (PARTITION BY own.subject_id ORDER BY own.started_at, own.run_id)
),

stretches AS (
  SELECT
    *,
    CASE WHEN observed > 0 THEN named_struct(
      'at_time', started_at, 'observed', observed, 'is_first', empty_so_far = 0, 'loads', count_if(observed > 0) OVER stretch,
      'since', min(CASE WHEN observed > 0 THEN started_at END) OVER stretch
    ) END AS stretch_so_far,
    observed = 0 AND follows_rows AND coalesce(min(observed) OVER (
      PARTITION BY subject_id, day % 7 ORDER BY day RANGE BETWEEN 7 PRECEDING AND 1 PRECEDING
    ) > 0, true) AS is_chance
  FROM loads
  WINDOW stretch AS (PARTITION BY subject_id, empty_so_far ORDER BY started_at, run_id)
),

histories AS (
  SELECT
    *,
    max(stretch_so_far) OVER (PARTITION BY subject_id, full_so_far) AS last_full,
    -- A table that is now and then empty, on no fixed weekday, may be so once more.
    follows_rows AND count_if(is_chance) OVER (PARTITION BY subject_id ORDER BY day RANGE BETWEEN 56 PRECEDING AND 1 PRECEDING) >= 3 AS is_excused
  FROM stretches
),

judged AS (
  SELECT
    *,
    observed = 0 AND bool_or(observed = 0 AND coalesce((is_anomalous AND is_excused IS NOT TRUE) OR (
      last_full.loads >= tuned(:runs_before_zero, :runs_before_zero_overrides, kind, NULL, data_product, subject)
      AND seconds_between(last_full.since, last_full.at_time) >= 86400 * CASE WHEN last_full.is_first THEN 5.5 ELSE 28 END
      -- A run out of turn may find nothing new.
      AND 2 * seconds_between(last_full.at_time, started_at) * last_full.loads >= seconds_between(last_full.since, last_full.at_time)
    ), false)) OVER (PARTITION BY subject_id, full_so_far ORDER BY started_at, run_id) AS is_wrong,
    first_proving_run(
      subject_id, observed > 0 AND NOT is_anomalous, false, started_at, detected_at, observed, rerun_group_id, repeated_run_id IS NOT NULL, false
    ) AS proof
  FROM histories
)

SELECT
  kind,
  subject,
  subject_id,
  detected_at,
  observed,
  CASE WHEN is_anomalous THEN expected ELSE last_full.observed END AS expected,
  CASE WHEN is_anomalous THEN expected_low END AS expected_low,
  CASE WHEN is_anomalous THEN expected_high END AS expected_high,
  proof.at_time AS recovered_at,
  proof.value AS recovered_value,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity,
  table_name,
  asset_id,
  environment
FROM judged
WHERE is_wrong
