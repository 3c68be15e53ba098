-- The edges, and in one further row the start of the newest run. They share a statement, since each is billed.
SELECT upstream_id, asset_id, CAST(NULL AS TIMESTAMP) AS newest FROM asset_edges
UNION ALL
SELECT NULL, NULL, max(started_at) FROM etl_audit WHERE started_at <= current_timestamp() + INTERVAL 1 DAY
