-- description: What the log says of each expectation in each flow run, before the registry has a say:
--   its declared action, its counts, and whether a violation names it.
-- grain: one row per update, flow, dataset and expectation; per hour too, in a continuous update
-- storage: view
-- scope: run_id
-- follows: raw_pipeline_events.update_id, dq_update_result.run_id, dq_datasets.run_id, dq_flow_result.run_id
-- columns:
--   run_id: The update.
--   is_named_in_violation BOOLEAN: Whether the error that stopped the flow names this expectation.
WITH declarations AS (
  SELECT
    run_id,
    dataset_name,
    declared.name AS expectation_name,
    bool_or(is_view) AS is_view,
    max(CASE upper(declared.action) WHEN 'ALLOW' THEN 'Warn' WHEN 'WARN' THEN 'Warn' WHEN 'DROP' THEN 'Drop' WHEN 'FAIL' THEN 'Fail' END)
      AS logged_action
  FROM (SELECT run_id, dataset_name, is_view, explode(expectations) AS declared FROM dq_datasets)
  GROUP BY run_id, dataset_name, declared.name
),

batches AS (
  SELECT DISTINCT update_id, flow_name, event_id, event_time, counted.name, replace(counted.dataset, '`', '') AS dataset,
    counted.passed_records, counted.failed_records
  FROM (SELECT update_id, flow_name, event_id, event_time, explode(expectation_counts) AS counted FROM raw_pipeline_events)
),

mentions AS (
  -- Counted, on the flow's dataset or on a view that the flow reads.
  SELECT flow.run_id, flow.flow_name, flow.window_start,
    CASE
      WHEN holder.dataset_name IS NOT NULL THEN holder.dataset_name
      WHEN batches.dataset IS NULL OR name_ends_with(flow.dataset_name, batches.dataset) THEN flow.dataset_name
      -- Next to a qualified flow name, only a view's name is bare.
      WHEN flow.flow_name LIKE '%.%.%' THEN batches.dataset
      ELSE qualified_name(batches.dataset, updates.catalog_name, updates.schema_name)
    END AS dataset_name,
    batches.name AS expectation_name, batches.passed_records, batches.failed_records
  FROM batches
  JOIN dq_update_result AS updates ON updates.run_id = batches.update_id
  JOIN dq_flow_result AS flow
    ON flow.run_id = batches.update_id AND flow.flow_name = batches.flow_name
    AND flow.window_start <=> hour_window(updates.is_continuous, batches.event_time)
  LEFT JOIN dq_datasets AS holder ON holder.run_id = batches.update_id AND holder.logged_name = batches.dataset

  UNION ALL
  -- Declared on the flow's dataset.
  SELECT flow.run_id, flow.flow_name, flow.window_start, flow.dataset_name, declarations.expectation_name, NULL, NULL
  FROM dq_flow_result AS flow
  JOIN declarations ON declarations.run_id = flow.run_id AND declarations.dataset_name = flow.dataset_name

  UNION ALL
  -- Declared on a view that stopped the flow.
  SELECT flow.run_id, flow.flow_name, flow.window_start, declarations.dataset_name, declarations.expectation_name, NULL, NULL
  FROM dq_flow_result AS flow
  JOIN declarations ON declarations.run_id = flow.run_id AND declarations.dataset_name = flow.violation_dataset
  WHERE declarations.is_view

  UNION ALL
  -- Known from a violation alone, because its declaration was lost or is on a view that the error does not name.
  SELECT named.run_id, named.flow_name, named.window_start, coalesce(on_view.dataset_name, named.violation_dataset),
    named.expectation_name, NULL, NULL
  FROM (
    SELECT flow.run_id, flow.flow_name, flow.window_start, flow.violation_dataset,
      explode(split(flow.violated_expectations, ', ')) AS expectation_name
    FROM dq_flow_result AS flow
    LEFT JOIN declarations
      ON declarations.run_id = flow.run_id AND declarations.dataset_name = flow.violation_dataset
      AND lists(flow.violated_expectations, declarations.expectation_name)
    WHERE flow.violated_expectations IS NOT NULL AND declarations.run_id IS NULL
  ) AS named
  LEFT JOIN declarations AS on_view
    ON on_view.run_id = named.run_id AND on_view.expectation_name = named.expectation_name
    AND on_view.is_view AND on_view.logged_action = 'Fail'
),

totals AS (
  SELECT run_id, flow_name, window_start, dataset_name, expectation_name,
    sum(passed_records) AS rows_passed, sum(failed_records) AS rows_failed
  FROM mentions
  WHERE expectation_name IS NOT NULL
  GROUP BY run_id, flow_name, window_start, dataset_name, expectation_name
),

suspects AS (
  SELECT totals.*, flow.violation_dataset
  FROM totals
  JOIN dq_flow_result AS flow
    ON flow.run_id = totals.run_id AND flow.flow_name = totals.flow_name AND flow.window_start <=> totals.window_start
  WHERE lists(flow.violated_expectations, totals.expectation_name)
),

culprits AS (
  -- A name does not count where it is only part of a longer name, or also the name of a rule on the blamed dataset.
  SELECT suspects.*
  FROM suspects
  LEFT JOIN suspects AS likelier
    ON likelier.run_id = suspects.run_id AND likelier.flow_name = suspects.flow_name
    AND likelier.window_start <=> suspects.window_start AND lists(likelier.expectation_name, suspects.expectation_name)
    AND (likelier.expectation_name <> suspects.expectation_name
      OR (likelier.dataset_name = likelier.violation_dataset AND suspects.dataset_name <> suspects.violation_dataset))
  WHERE likelier.run_id IS NULL
)

SELECT
  totals.run_id,
  totals.flow_name,
  totals.window_start,
  totals.dataset_name,
  totals.expectation_name,
  declarations.logged_action,
  totals.rows_passed,
  totals.rows_failed,
  culprits.run_id IS NOT NULL AS is_named_in_violation
FROM totals
LEFT JOIN declarations
  ON declarations.run_id = totals.run_id AND declarations.dataset_name = totals.dataset_name
  AND declarations.expectation_name = totals.expectation_name
LEFT JOIN culprits
  ON culprits.run_id = totals.run_id AND culprits.flow_name = totals.flow_name AND culprits.window_start <=> totals.window_start
  AND culprits.dataset_name = totals.dataset_name AND culprits.expectation_name = totals.expectation_name
