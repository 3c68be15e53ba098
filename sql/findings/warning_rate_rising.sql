-- finding: Warning rate is rising
-- description: A Warn rule's failure rate on a dataset rose in three measured runs in a row. It recovers when the rate is
--   back at its earlier level; a plateau is no recovery. A rise within sampling noise is over when the rate next falls.
-- grain: one row per rule, dataset and run
-- storage: view
-- scope: dataset_name
-- follows: dq_expectation_result.dataset_name
WITH runs AS (
  SELECT
    workspace_id,
    pipeline_id,
    dataset_name,
    rule_id,
    run_id,
    window_start,
    dataset_subject(pipeline_id, dataset_name, rule_id) AS series,
    bool_or(is_future) AS is_future,
    max(executed_at) AS executed_at,
    sum(rows_tested) AS rows_tested,
    sum(rows_failed) / sum(rows_tested) AS rate,
    max(data_product) AS data_product
  FROM dq_expectation_result
  WHERE expectation_action = 'Warn' AND is_measured(metric_completeness, rows_tested)
  GROUP BY workspace_id, pipeline_id, dataset_name, rule_id, run_id, window_start
),

steps AS (
  SELECT *, row_number() OVER in_order AS number, rate - lag(rate) OVER in_order AS step
  FROM runs
  WINDOW in_order AS (PARTITION BY series ORDER BY executed_at, run_id)
),

streaks AS (
  SELECT
    *,
    number - max(CASE WHEN step > 0 THEN 0 ELSE number END) OVER (PARTITION BY series ORDER BY number) AS streak,
    first_proof(series, step < 0, is_future, executed_at, executed_at, rate) AS next_fall
  FROM steps
),

rises AS (
  SELECT
    *,
    CAST(tuned(:rises, :rises_overrides, 'warning_rate_rising', rule_id, data_product, dataset_name) AS INT) AS rises,
    tuned(:noise_sigmas, :noise_sigmas_overrides, 'warning_rate_rising', rule_id, data_product, dataset_name) AS sigmas
  FROM streaks
),

-- Each finding with its own runs, and the eight before them.
histories AS (
  SELECT
    rise.series,
    rise.number,
    array_join(transform(
      sort_array(collect_list(CASE WHEN earlier.number >= rise.first THEN named_struct('at_number', earlier.number, 'rate', earlier.rate) END)),
      run -> as_percent(run.rate)
    ), ' -> ') AS rates,
    max(CASE WHEN earlier.number = rise.first THEN earlier.rate END) AS first_rate,
    max(CASE WHEN earlier.number = rise.first THEN earlier.rows_tested END) AS first_rows,
    -- A rise often starts from a dip, so the earlier level is the usual rate, kept within the rise's first step.
    greatest(
      max(CASE WHEN earlier.number = rise.first THEN earlier.rate END),
      least(
        max(CASE WHEN earlier.number = rise.first + 1 THEN earlier.rate END),
        median(CASE WHEN earlier.number <= rise.first THEN earlier.rate END)
      )
    ) AS earlier_level
  FROM (
    SELECT series, number, number - rises AS first, explode(sequence(number - rises - 8, number)) AS wanted
    FROM rises
    WHERE streak >= rises
  ) AS rise
  JOIN steps AS earlier ON earlier.series = rise.series AND earlier.number = rise.wanted
  GROUP BY rise.series, rise.number
),

findings AS (
  SELECT rises.*, rates, first_rows, earlier_level, rise_in_sigmas(first_rate, first_rows, rate, rows_tested) < sigmas AS is_noise
  FROM rises
  JOIN histories ON histories.series = rises.series AND histories.number = rises.number
),

recoveries AS (
  SELECT finding.series, finding.number, min(named_struct('at_time', later.executed_at, 'value', later.rate)) AS proof
  FROM findings AS finding
  JOIN steps AS later ON later.series = finding.series AND later.number > finding.number
  WHERE NOT finding.is_noise AND later.step < 0 AND NOT later.is_future AND later.rate < (finding.earlier_level + finding.rate) / 2
    AND rise_in_sigmas(finding.earlier_level, finding.first_rows, later.rate, later.rows_tested) < 1
  GROUP BY finding.series, finding.number
)

SELECT
  finding.rule_id || ' on ' || finding.dataset_name AS subject,
  finding.series AS subject_id,
  finding.executed_at AS detected_at,
  finding.rates || ' over ' || in_words(finding.rises + 1) || ' runs' AS evidence,
  finding.is_noise,
  CASE WHEN finding.is_noise THEN finding.next_fall.at_time ELSE recoveries.proof.at_time END AS recovered_at,
  as_percent(CASE WHEN finding.is_noise THEN finding.next_fall.value ELSE recoveries.proof.value END) || ' of rows failed' AS recovery,
  result.failure_rate,
  result.rows_failed,
  result.rows_tested,
  finding.workspace_id,
  finding.pipeline_id,
  finding.run_id,
  finding.rule_id,
  finding.dataset_name,
  finding.data_product,
  result.rule_version,
  result.owner_name,
  result.severity,
  result.environment
FROM findings AS finding
JOIN dq_expectation_result AS result
  ON result.run_id = finding.run_id AND result.dataset_name = finding.dataset_name AND result.rule_id = finding.rule_id
  AND result.executed_at = finding.executed_at
LEFT JOIN recoveries ON recoveries.series = finding.series AND recoveries.number = finding.number
QUALIFY row_number() OVER (PARTITION BY finding.series, finding.number ORDER BY result.flow_name, result.expectation_name) = 1
