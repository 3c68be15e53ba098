-- description: Consecutive findings on one subject, from the first until all of them have recovered. Late data can reshape
--   an episode; its incident keeps its id through that. Muted findings form episodes of their own, so that they hide no other.
-- grain: one row per kind, subject and unbroken stretch of findings
-- storage: view
-- columns:
--   table_name: The dataset, or the table that the run or step is labelled with.
WITH marked AS (
  SELECT *, CASE WHEN max(coalesce(recovered_at, TIMESTAMP '9999-01-01 00:00:00')) OVER (
    PARTITION BY kind, subject_id, is_muted ORDER BY detected_at, run_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
  ) > detected_at THEN 0 ELSE 1 END AS is_first
  FROM dq_findings
),

numbered AS (
  SELECT *, sum(is_first) OVER (PARTITION BY kind, subject_id, is_muted ORDER BY detected_at, run_id) AS episode FROM marked
),

summed AS (
  SELECT
    *,
    min(detected_at) OVER whole AS first_detected_at,
    first_value(named_struct('began_at', began_at, 'root_key', coalesce(root_key, run_id), 'symptom', symptom, 'share', share_of_usual)) OVER (
      PARTITION BY kind, subject_id, is_muted, episode ORDER BY made_good_by <=> 'retry', detected_at, run_id
    ) AS onset,
    -- A failure that its retry deals with is no news.
    coalesce(max(CASE WHEN made_good_by IS DISTINCT FROM 'retry' THEN detected_at END) OVER whole, max(detected_at) OVER whole) AS last_detected_at,
    greatest(1, count(CASE WHEN made_good_by IS DISTINCT FROM 'retry' THEN 1 END) OVER whole) AS finding_count,
    max(CASE WHEN recovered_at IS NULL AND made_good_by IS NULL THEN detected_at END) OVER whole AS last_unrecovered_at,
    bool_and(recovered_at IS NOT NULL) OVER whole AS is_over,
    max(CASE WHEN recovered_at IS NOT NULL THEN named_struct('at_time', recovered_at, 'closed_as', closed_as, 'how', coalesce(recovery, '')) END)
      OVER whole AS last_end,
    min(coalesce(made_good_by, '')) OVER whole AS all_made_good_by,
    bool_and(likely_subject_id IS NOT NULL) OVER whole AS awaits_cause,
    -- The latest finding that counts speaks for the episode.
    row_number() OVER (
      PARTITION BY kind, subject_id, is_muted, episode
      ORDER BY is_noise, made_good_by <=> 'retry', recovered_at IS NOT NULL, detected_at DESC, run_id DESC
    ) AS preference
  FROM numbered
  WINDOW whole AS (PARTITION BY kind, subject_id, is_muted, episode)
)

SELECT
  kind,
  subject,
  subject_id,
  first_detected_at,
  last_detected_at,
  finding_count,
  CASE WHEN is_over THEN last_end.at_time END AS recovered_at,
  last_unrecovered_at,
  last_end.at_time AS last_recovered_at,
  last_end.closed_as AS last_closed_as,
  nullif(last_end.how, '') AS recovery,
  nullif(all_made_good_by, '') AS made_good_by,
  CASE WHEN awaits_cause THEN likely_subject_id END AS likely_subject_id,
  evidence,
  is_noise,
  is_muted,
  severity,
  owner_name,
  data_product,
  environment,
  workspace_id,
  rule_id,
  rule_version,
  dataset_name,
  table_name,
  run_id,
  root_run_id,
  run_url,
  asset_id,
  upstream_failure,
  onset.began_at AS began_at,
  onset.root_key AS first_root_key,
  onset.symptom AS symptom,
  cause,
  onset.share AS share_of_usual,
  usual_gap_seconds,
  dropping_rule_id,
  affected_datasets
FROM summed
WHERE preference = 1
