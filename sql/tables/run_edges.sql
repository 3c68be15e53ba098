-- description: Which pipeline or job has started which, from the runs' links.
-- grain: one row per pair of assets
-- storage: view
SELECT DISTINCT parent_asset_id AS upstream_id, asset_id
FROM etl_audit
WHERE parent_asset_id <> asset_id
