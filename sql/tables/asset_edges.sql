-- description: The estate's shape. It seldom changes, and so spares asset_impact its walk in most cycles.
-- grain: one row per pair of assets
-- storage: plumbing
SELECT upstream_id, asset_id FROM run_edges
UNION
SELECT upstream_id, asset_id FROM dataset_edges
UNION
SELECT upstream_id, asset_id FROM table_edges
