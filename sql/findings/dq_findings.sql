-- description: The findings of every kind that opens incidents, with their runs' context and whether settings mute them.
-- grain: one row per kind, subject and run
-- storage: plumbing
-- columns:
--   table_name: The dataset, or the table that the run or step is labelled with.
WITH placed AS (
  SELECT
    found.* EXCEPT (table_name, asset_id),
    coalesce(found.table_name, found.dataset_name) AS table_name,
    coalesce(found.asset_id, run.asset_id) AS asset_id,
    run.severity AS run_severity,
    run.owner_name AS run_owner,
    coalesce(run.environment, usual.environment) AS run_environment,
    CASE WHEN NOT run.is_continuous THEN run.started_at END AS run_started_at,
    run.use_case,
    run.root_run_id,
    run.root_key,
    run.run_url
  FROM kind_findings AS found
  LEFT JOIN etl_audit AS run ON run.run_id = found.run_id AND coalesce(run.run_key = found.run_key, run.workspace_id <=> found.workspace_id)
  LEFT JOIN pipeline_environments AS usual ON usual.asset_id = coalesce(found.asset_id, run.asset_id)
),

-- What settings say of a table counts for more than what they say of its pipeline, and for less than the registry.
owned AS (
  SELECT
    *,
    table_setting(:table_severities, asset_id, table_name) AS table_severity,
    table_setting(:table_owners, asset_id, table_name) AS table_owner,
    table_setting(:table_data_products, asset_id, table_name) AS table_product,
    dataset_name IS NULL OR startswith(rule_id, 'AUTO-') AS is_unregistered
  FROM placed
),

seen AS (
  SELECT
    found.kind,
    found.subject,
    found.subject_id,
    found.detected_at,
    found.evidence,
    CASE WHEN found.proof_waits_for IS NULL OR found.recovered_at <= proof_clock.known_until THEN found.recovered_at END AS recovered_at,
    found.recovery,
    found.is_rule_changed,
    found.failed_at,
    found.made_good_by,
    found.likely_subject_id,
    -- A failure or a whole run takes effect from the run's start, since it holds up all that would follow.
    least(found.detected_at, found.failed_at, CASE WHEN found.symptom = 'failed' OR found.table_name IS NULL THEN found.run_started_at END) AS began_at,
    found.symptom,
    found.cause,
    found.share_of_usual,
    found.usual_gap_seconds,
    coalesce(found.is_noise, false) AS is_noise,
    coalesce(if(is_unregistered, table_severity, NULL), found.severity, table_severity, run_severity, :default_severity) AS severity,
    coalesce(if(is_unregistered, table_owner, NULL), found.owner_name, table_owner, run_owner) AS owner_name,
    -- A run has a use case and no data product, unless settings say which one that use case feeds.
    coalesce(
      if(is_unregistered OR found.data_product IS NULL, table_product, NULL),
      mapped(:data_products, NULL, NULL, coalesce(found.data_product, use_case), NULL), found.data_product, use_case
    ) AS data_product,
    coalesce(found.environment, run_environment) AS environment,
    found.workspace_id,
    found.pipeline_id,
    found.rule_id,
    found.rule_version,
    found.dropping_rule_id,
    found.rows_failed,
    found.rows_tested,
    found.threshold,
    found.recovered_rate,
    found.dataset_name,
    found.table_name,
    sort_array(array_distinct(array_compact(
      array_append(coalesce(found.aliases, array(coalesce(found.dataset_name, found.subject))), found.table_name)
    ))) AS aliases,
    found.activity_name,
    coalesce('dataset/' || found.dataset_name, found.asset_id) AS asset_id,
    found.run_id,
    found.root_run_id,
    found.root_key,
    found.run_url
  FROM owned AS found
  LEFT JOIN alert_clock AS clock ON clock.waits_for = found.waits_for
  LEFT JOIN alert_clock AS proof_clock ON proof_clock.waits_for = found.proof_waits_for
  WHERE found.waits_for IS NULL OR found.detected_at <= clock.known_until
),

-- Of several steps that failed on one subject in one run, the one that matters longest speaks.
ranked AS (
  SELECT *, row_number() OVER (
    PARTITION BY kind, subject_id, run_id, detected_at
    ORDER BY is_muted, recovered_at DESC NULLS FIRST, made_good_by NULLS FIRST, failed_at, evidence, root_key
  ) AS preference
  FROM (
    SELECT *, is_muted(:mutes, kind, coalesce(rule_id, dropping_rule_id), data_product, aliases, table_name, environment, activity_name) AS is_muted
    FROM seen
  )
),

findings AS (SELECT * FROM ranked WHERE preference = 1),

-- An edit ends a finding that the rule would no longer make. After any other, a good run may be owed to the edit.
edits AS (
  SELECT
    own.kind,
    own.subject_id,
    own.detected_at,
    min(CASE
      WHEN edit.edit = 'removed' AND own.rule_id IS NOT NULL THEN named_struct('at_time', edit.edited_at, 'how', 'The pipeline no longer has the rule')
      WHEN edit.edit = 'unregistered' AND own.rows_tested IS NOT NULL
        THEN named_struct('at_time', edit.edited_at, 'how', 'The registry no longer gives this rule to the expectation')
      WHEN edit.edit = 'threshold' AND own.threshold IS NOT NULL AND exceeds_threshold(own.rows_failed, own.rows_tested, edit.threshold) IS NOT TRUE
        THEN named_struct('at_time', edit.edited_at, 'how', coalesce('The threshold is now ' || as_percent(edit.threshold), 'The rule no longer has a threshold'))
    END) AS ending,
    bool_or(edit.edit IN ('redefined', 'removed') OR (edit.edit = 'threshold' AND own.recovered_rate > own.threshold)) AS is_judged_anew
  FROM findings AS own
  JOIN rule_edits AS edit
    ON edit.pipeline_id = own.pipeline_id AND edit.dataset_name = own.dataset_name AND edit.rule_id = coalesce(own.rule_id, own.dropping_rule_id)
  WHERE edit.edited_at > own.detected_at AND coalesce(edit.edited_at <= own.recovered_at, true)
  GROUP BY own.kind, own.subject_id, own.detected_at
),

-- Each failure, under every name by which a finding may lie downstream of it.
failures AS (
  SELECT failed.*, explode(array_append(
    transform(coalesce(impact.downstream_datasets, array()), name -> 'dataset/' || name), failed.root_key
  )) AS reaches
  FROM failed_steps AS failed
  LEFT JOIN asset_impact AS impact ON impact.asset_id = 'dataset/' || failed.dataset_name
  WHERE NOT failed.is_made_good
),

first_failures AS (
  SELECT own.kind, own.subject_id, own.run_id, own.detected_at, failures.step || ' (run ' || failures.run_id || ')' AS failure
  FROM (SELECT kind, subject_id, run_id, detected_at, explode(array(asset_id, root_key)) AS reached FROM findings) AS own
  JOIN failures ON failures.reaches = own.reached AND failures.run_id IS DISTINCT FROM own.run_id
  -- A finding about a failure names its innermost cause itself.
  WHERE own.kind <> 'run_failed' AND failures.ended_at BETWEEN own.detected_at - INTERVAL 1 DAY AND own.detected_at
  QUALIFY row_number() OVER (
    PARTITION BY own.kind, own.subject_id, own.run_id, own.detected_at ORDER BY failures.ended_at, failures.level DESC, failures.step, failures.run_id
  ) = 1
),

-- The tables downstream that did not load in the same end-to-end run.
affected AS (
  SELECT own.root_key, own.node, first_names(sort_array(collect_set(held.table_name))) AS names
  FROM (SELECT DISTINCT root_key, node_id(table_name, asset_id) AS node FROM findings WHERE symptom IS NOT NULL) AS own
  JOIN asset_impact AS impact ON impact.asset_id = own.node
  JOIN table_loads AS held ON held.root_key = own.root_key AND array_contains(impact.downstream_datasets, held.table_name)
  WHERE held.status IN ('Failed', 'Cancelled') OR held.is_blocked
  GROUP BY own.root_key, own.node
)

SELECT
  own.kind,
  own.subject,
  own.subject_id,
  own.detected_at,
  own.evidence,
  coalesce(edits.ending.at_time, own.recovered_at) AS recovered_at,
  CASE
    WHEN edits.ending.at_time IS NOT NULL THEN 'Rule changed'
    WHEN own.recovered_at IS NOT NULL THEN CASE WHEN edits.is_judged_anew OR own.is_rule_changed THEN 'Rule changed' ELSE 'Recovered' END
  END AS closed_as,
  coalesce(edits.ending.how, CASE WHEN own.recovered_at IS NOT NULL THEN own.recovery END) AS recovery,
  own.made_good_by,
  own.likely_subject_id,
  own.is_noise,
  own.is_muted,
  own.severity,
  own.owner_name,
  own.data_product,
  own.environment,
  own.workspace_id,
  own.rule_id,
  own.rule_version,
  own.dataset_name,
  own.table_name,
  own.activity_name,
  own.aliases,
  own.asset_id,
  own.run_id,
  own.root_run_id,
  own.root_key,
  own.run_url,
  first_failures.failure AS upstream_failure,
  affected.names AS affected_datasets,
  own.began_at,
  own.symptom,
  own.cause,
  own.share_of_usual,
  own.usual_gap_seconds,
  own.dropping_rule_id
FROM findings AS own
LEFT JOIN affected ON affected.root_key = own.root_key AND affected.node = node_id(own.table_name, own.asset_id)
LEFT JOIN edits ON edits.kind = own.kind AND edits.subject_id = own.subject_id AND edits.detected_at = own.detected_at
LEFT JOIN first_failures
  ON first_failures.kind = own.kind AND first_failures.subject_id = own.subject_id AND first_failures.run_id <=> own.run_id
  AND first_failures.detected_at = own.detected_at
