-- description: The environment of each Lakeflow pipeline whose updates have only ever had one. An update that was started by
--   hand, or whose caller is not logged yet, inherits none, and is still in that environment.
-- grain: one row per pipeline
-- storage: plumbing
SELECT asset_id, max(environment) AS environment
FROM etl_audit
WHERE run_kind = 'Pipeline update' AND environment IS NOT NULL
GROUP BY asset_id
HAVING count(DISTINCT environment) = 1
