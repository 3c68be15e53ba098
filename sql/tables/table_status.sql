-- description: Whether each table can be trusted now, and why. A mute stops messages, and does not make a failed, late or
--   small load good.
-- grain: one row per table and environment
-- key: table_name, environment
-- columns:
--   table_name: The dataset, or the table that a label names, as its latest load spells it.
--   verdict STRING: Good, Warning, Bad or Unknown.
--   reason STRING: Why, in a sentence.
--   last_loaded_at TIMESTAMP: When its latest successful load ended; NULL if it has had none.
--   next_expected_at TIMESTAMP: When its next load should start; NULL while it has no rhythm.
--   incident_id: The open incident that explains the verdict, if there is one.
--   rows_loaded BIGINT: The rows of its latest successful load.
--   data_product: The data product, from the registry or from settings, or else the use case.
WITH loads AS (
  SELECT
    subject_id(environment, NULL, table_name, NULL) AS table_key, table_name, dataset_name, environment, asset_id, run_kind, run_key,
    root_run_id, root_key, root_subject_id, repeated_run_id, status, is_blocked, is_future, started_at, ended_at, succeeded_at, rows_loaded,
    owner_name, data_product
  FROM table_loads
),

tables AS (
  SELECT
    table_key,
    environment,
    max(named_struct(
      'is_real', NOT is_future, 'at_time', coalesce(started_at, ended_at), 'run_key', run_key, 'table_name', table_name, 'status', status,
      'root_key', root_key, 'asset_id', asset_id, 'owner_name', owner_name, 'data_product', data_product,
      'reported_in', CASE
        WHEN dataset_name IS NOT NULL THEN 'raw_pipeline_events'
        WHEN run_kind = 'ADF pipeline' THEN 'raw_adf_events'
        WHEN run_kind = 'Job' THEN 'raw_job_run_timeline'
        ELSE 'raw_pipeline_update_timeline'
      END
    )) AS latest,
    max(CASE WHEN succeeded_at IS NOT NULL THEN named_struct(
      'at_time', coalesce(started_at, succeeded_at), 'ended_at', succeeded_at, 'run_key', run_key, 'rows_loaded', rows_loaded
    ) END) AS good,
    min(started_at) AS first_started_at
  FROM loads
  GROUP BY table_key, environment
),

-- A pipeline that has left the table to another for two weeks is no longer waited for.
expected AS (
  SELECT table_key, min(next_expected_at) AS next_expected_at
  FROM (
    SELECT subject_id(environment, NULL, table_name, NULL) AS table_key, next_expected_at,
      max(started_at) OVER (PARTITION BY environment, lower(table_name)) AS last_started_at
    FROM load_rhythms
    WHERE next_started_at IS NULL AND table_name IS NOT NULL
  )
  WHERE next_expected_at > last_started_at - INTERVAL 14 DAY
  GROUP BY table_key
),

incidents AS (
  SELECT * FROM dq_incidents WHERE status IN ('Open', 'Acknowledged')
),

findings AS (
  SELECT
    found.*,
    subject_id(found.environment, NULL, found.table_name, NULL) AS table_key,
    coalesce(found.root_run_id, found.run_id) AS tree_id,
    incident.incident_id,
    found.recovered_at IS NULL AND found.made_good_by <=> 'retry' AS is_being_retried,
    found.recovered_at IS NULL AND found.made_good_by IS NULL AND NOT found.is_muted
      AND coalesce(found.detected_at > resolved.last_detected_at, true) AS is_standing
  FROM dq_findings AS found
  LEFT JOIN (SELECT kind, subject_id, min(incident_id) AS incident_id FROM incidents GROUP BY kind, subject_id) AS incident
    ON incident.kind = found.kind AND incident.subject_id = found.subject_id
  LEFT JOIN (
    SELECT kind, subject_id, max(last_detected_at) AS last_detected_at FROM dq_incident_events WHERE event = 'resolved' GROUP BY kind, subject_id
  ) AS resolved ON resolved.kind = found.kind AND resolved.subject_id = found.subject_id
),

-- A carrier is what a table's load is part of: an end-to-end run, and for a dataset also its pipeline's update.
carrier_runs AS (
  SELECT *, CASE WHEN run_kind = 'Pipeline update' THEN asset_id ELSE root_subject_id END AS carrier_id
  FROM run_work
  WHERE (run_key = root_key OR run_kind = 'Pipeline update') AND NOT is_rerun
),

recent_runs AS (
  SELECT carrier_id, run_key, least(2, count(*) OVER (PARTITION BY carrier_id)) AS run_count
  FROM carrier_runs
  WHERE status = 'Succeeded'
  QUALIFY row_number() OVER (PARTITION BY carrier_id ORDER BY started_at DESC, run_key) <= 2
),

-- A table that each of the last two good runs loaded is expected in every run.
carried AS (
  SELECT own.table_key, own.carrier.id AS carrier_id, count(DISTINCT recent.run_key) = max(coalesce(whole.run_count, 0)) AS is_regular
  FROM (
    SELECT table_key, explode(array(
      named_struct('id', root_subject_id, 'run_key', root_key),
      named_struct('id', CASE WHEN dataset_name IS NOT NULL THEN asset_id END, 'run_key', run_key)
    )) AS carrier
    FROM loads
  ) AS own
  LEFT JOIN recent_runs AS recent ON recent.carrier_id = own.carrier.id AND recent.run_key = own.carrier.run_key
  LEFT JOIN (SELECT DISTINCT carrier_id, run_count FROM recent_runs) AS whole ON whole.carrier_id = own.carrier.id
  WHERE own.carrier.id IS NOT NULL
  GROUP BY own.table_key, own.carrier.id
),

-- The end-to-end runs that got as far as a table, or left it out on purpose.
reached AS (
  SELECT table_key, coalesce(repeated_run_id, root_run_id) AS root_run_id FROM loads
  UNION ALL
  SELECT subject_id(run.environment, NULL, flow.dataset_name, NULL), run.root_run_id
  FROM dq_flow_result AS flow
  JOIN run_work AS run ON run.run_id = flow.run_id
  WHERE flow.source_status = 'EXCLUDED'
),

setbacks AS (
  SELECT loads.table_key, loads.root_run_id, loads.root_key, loads.status, coalesce(loads.ended_at, loads.started_at) AS at_time,
    coalesce(coalesce(loads.ended_at, loads.started_at) > tables.good.at_time, true) AS is_latest, false AS is_slice
  FROM loads
  JOIN tables ON tables.table_key = loads.table_key
  WHERE loads.status = 'Failed' OR loads.is_blocked

  UNION ALL
  -- A run that failed before it got to the table.
  SELECT tables.table_key, run.root_run_id, run.root_key, 'Skipped', coalesce(run.ended_at, run.started_at),
    coalesce(run.started_at > tables.good.at_time, true), run.is_slice
  FROM carried
  JOIN tables ON tables.table_key = carried.table_key
  LEFT JOIN expected ON expected.table_key = carried.table_key
  JOIN carrier_runs AS run ON run.carrier_id = carried.carrier_id AND run.status = 'Failed'
  LEFT ANTI JOIN reached ON reached.table_key = carried.table_key AND reached.root_run_id = run.root_run_id
  WHERE run.started_at > tables.first_started_at AND (run.is_slice OR coalesce(run.started_at > tables.good.at_time, true))
    AND (carried.is_regular OR expected.next_expected_at < run.ended_at + INTERVAL 30 MINUTE)
),

-- A table is explained by its own failure, or else by its run's first, listed under ''. Thousands can fail in one run.
failures AS (
  SELECT *, explode(array_compact(array(table_key, CASE WHEN place = 1 THEN '' END))) AS explains
  FROM (
    SELECT *, row_number() OVER (
      PARTITION BY tree_id, root_key, kind ORDER BY is_standing DESC, is_being_retried, detected_at, subject_id
    ) AS place
    FROM findings
    WHERE kind IN ('run_failed', 'failed_early')
  )
),

causes AS (
  SELECT
    setbacks.*,
    found.incident_id,
    -- A rule stays broken while its flow is tried again, so only the failures of the run can say this.
    bool_and(CASE WHEN found.kind = 'run_failed' AND (found.table_key = setbacks.table_key OR setbacks.status = 'Skipped') THEN found.is_being_retried END)
      OVER (PARTITION BY setbacks.table_key, setbacks.root_key) AS is_being_retried,
    -- An earlier failure counts until its own work is done: that of another pipeline, or a slice.
    found.is_standing AND (found.table_key = setbacks.table_key OR setbacks.is_slice) AS is_standing,
    row_number() OVER (
      PARTITION BY setbacks.table_key, setbacks.root_key, setbacks.at_time
      ORDER BY found.table_key = setbacks.table_key DESC, found.is_standing DESC, found.is_being_retried, found.kind, found.detected_at,
        found.subject_id
    ) AS preference,
    setbacks.status || ' at ' || as_local_time(setbacks.at_time, :time_zone) || coalesce(CASE
      WHEN found.kind = 'failed_early' THEN ', because rule ' || found.rule_id || ' stopped ' || found.dataset_name
      WHEN setbacks.status = 'Failed' THEN ', in ' || regexp_replace(found.evidence, '^(Failed|Succeeded, but failed) at ', '')
      ELSE ', because ' || coalesce(found.table_name, found.subject) || ' failed'
    END, '') AS reason
  FROM (SELECT *, explode(array(table_key, '')) AS explained FROM setbacks) AS setbacks
  LEFT JOIN failures AS found
    ON found.tree_id = setbacks.root_run_id AND found.explains = setbacks.explained AND coalesce(found.root_key = setbacks.root_key, true)
),

-- Each open incident with the tables that it is open on.
troubles AS (
  SELECT subject_id(environment, NULL, table_name, NULL) AS table_key, incident_id, own_severity, is_noise, rule_id, evidence, last_detected_at
  FROM incidents

  UNION ALL
  SELECT tables.table_key, incident_id, own_severity, is_noise, rule_id, 'Its run is stuck. ' || evidence, last_detected_at
  FROM incidents
  JOIN run_work AS run ON run.run_id = incidents.run_id AND run.asset_id = incidents.asset_id
  JOIN tables ON tables.latest.root_key = run.run_key AND is_open(tables.latest.status)
  WHERE kind = 'run_stuck'
),

-- The tables that a late pipeline has not loaded, and that may be too young for a rhythm of their own.
held_up AS (
  SELECT tables.table_key, found.detected_at, found.incident_id, found.subject, found.evidence
  FROM findings AS found
  JOIN (SELECT DISTINCT carrier_id, asset_id, environment FROM carrier_runs WHERE subject_table IS NULL) AS carrier
    ON carrier.asset_id = found.asset_id AND carrier.environment <=> found.environment
  JOIN carried ON carried.carrier_id = carrier.carrier_id AND carried.is_regular
  JOIN tables ON tables.table_key = carried.table_key AND tables.environment <=> found.environment
  WHERE found.symptom IN ('late', 'overdue') AND found.table_name IS NULL AND found.recovered_at IS NULL
    -- A deadline can be missed through one table alone, so there a load in the 12 hours before still counts.
    AND tables.good.ended_at < plus_seconds(found.detected_at, CASE WHEN found.symptom = 'overdue' THEN -43200 ELSE 0 END)
),

-- All that speaks against a table. The lowest rank decides.
objections AS (
  SELECT table_key, CASE WHEN is_latest THEN 1 ELSE 2 END AS rank, at_time, 'Bad' AS verdict, incident_id,
    CASE WHEN is_latest THEN reason ELSE 'An earlier load has not been made good. ' || reason END AS reason
  FROM causes
  WHERE preference = 1 AND (is_latest OR is_standing) AND is_being_retried IS NOT TRUE

  UNION ALL
  SELECT found.table_key, CASE WHEN found.kind = 'data_late' THEN 3 ELSE 4 END, found.detected_at, 'Bad', found.incident_id,
    CASE
      WHEN found.kind = 'data_late' THEN 'Late. ' || found.evidence
      ELSE 'Loaded at ' || as_local_time(found.detected_at, :time_zone) || ' with ' || replace(found.evidence, 'No rows', 'no rows')
    END
  FROM findings AS found
  JOIN tables ON tables.table_key = found.table_key
  WHERE found.kind IN ('data_late', 'volume_anomaly', 'zero_rows') AND found.recovered_at IS NULL
    AND (found.is_standing OR found.detected_at >= tables.good.at_time OR (found.kind = 'zero_rows' AND tables.good.rows_loaded = 0))

  UNION ALL
  SELECT table_key, 5, detected_at, 'Bad', incident_id, 'Late, with ' || subject || '. ' || evidence FROM held_up

  UNION ALL
  SELECT
    table_key,
    CASE WHEN is_noise THEN 30 WHEN severity_rank(own_severity) >= 3 THEN 10 ELSE 20 END - severity_rank(own_severity),
    last_detected_at,
    CASE WHEN severity_rank(own_severity) >= 3 AND NOT is_noise THEN 'Bad' ELSE 'Warning' END,
    incident_id,
    'A ' || own_severity || ' incident is open' || coalesce(' on rule ' || rule_id, '') || '. ' || evidence
  FROM troubles

  UNION ALL
  SELECT tables.table_key, 11, health.since, 'Unknown', incidents.incident_id,
    'The source ' || health.source || ' has been down since ' || as_local_time(health.since, :time_zone)
  FROM tables
  JOIN source_health AS health ON health.table_name = tables.latest.reported_in AND health.status = 'Down'
  LEFT JOIN incidents ON incidents.kind = 'source_down' AND incidents.subject_id = subject_id(NULL, health.location, NULL, health.source)

  UNION ALL
  SELECT tables.table_key, 12, found.detected_at, 'Unknown', found.incident_id, found.subject || ' is silent. ' || found.evidence
  FROM findings AS found
  JOIN tables ON tables.latest.asset_id = found.asset_id AND tables.latest.reported_in = 'raw_pipeline_events'
  WHERE found.kind = 'data_late' AND found.symptom IS NULL AND found.recovered_at IS NULL

  UNION ALL
  SELECT table_key, 13, latest.at_time, 'Unknown', NULL,
    CASE WHEN good IS NULL THEN 'No load has succeeded yet' ELSE 'The logs do not say how its latest load ended' END
  FROM tables
  WHERE good IS NULL OR latest.status = 'Unknown'
),

judged AS (
  SELECT tables.*, objections.rank, objections.verdict, objections.reason, objections.incident_id
  FROM tables
  LEFT JOIN objections ON objections.table_key = tables.table_key
  QUALIFY row_number() OVER (
    PARTITION BY tables.table_key ORDER BY objections.rank, objections.at_time DESC, objections.reason, objections.incident_id
  ) = 1
),

-- A view is no table, but what is wrong with it reaches the tables that read it.
doubted AS (
  SELECT environment, latest.table_name AS node, rank, incident_id, 'Upstream, ' || latest.table_name || ' is ' || verdict || '. ' || reason AS reason
  FROM judged
  WHERE verdict IS NOT NULL

  UNION ALL
  SELECT incidents.environment, concat_ws('.', updates.pipeline_name, known.dataset_name), 20, incident_id,
    'Upstream, an incident is open on the view ' || known.dataset_name || '. ' || evidence
  FROM incidents
  JOIN dq_datasets AS known ON known.run_id = incidents.run_id AND known.dataset_name = incidents.dataset_name AND known.is_view
  JOIN dq_update_result AS updates ON updates.run_id = incidents.run_id
),

inherited AS (
  SELECT subject_id(environment, NULL, downstream, NULL) AS table_key, incident_id, reason
  FROM (
    SELECT doubted.*, size(impact.downstream_datasets) AS reach, explode(impact.downstream_datasets) AS downstream
    FROM doubted
    JOIN asset_impact AS impact ON lower(impact.asset_id) = 'dataset/' || lower(doubted.node)
  )
  QUALIFY row_number() OVER (PARTITION BY environment, lower(downstream) ORDER BY rank, reach DESC, reason, incident_id) = 1
)

SELECT
  own.latest.table_name AS table_name,
  own.environment,
  CASE WHEN own.verdict IS NOT NULL THEN own.verdict WHEN inherited.table_key IS NOT NULL THEN 'Warning' ELSE 'Good' END AS verdict,
  coalesce(own.reason, inherited.reason, 'Loaded at ' || as_local_time(own.good.ended_at, :time_zone)) AS reason,
  own.good.ended_at AS last_loaded_at,
  expected.next_expected_at,
  CASE WHEN own.verdict IS NOT NULL THEN own.incident_id ELSE inherited.incident_id END AS incident_id,
  own.latest.owner_name AS owner_name,
  own.latest.data_product AS data_product,
  own.good.rows_loaded AS rows_loaded
FROM judged AS own
LEFT JOIN expected ON expected.table_key = own.table_key
LEFT JOIN inherited ON inherited.table_key = own.table_key
