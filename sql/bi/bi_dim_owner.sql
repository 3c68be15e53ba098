-- description: The owners of rules, runs, tables and incidents. Names that differ only in letter case are one.
-- grain: one row per owner, and Unknown for facts without one
-- storage: table or view
-- key: owner_key
SELECT owner_key, coalesce(min(owner_name), 'Unknown') AS owner_name
FROM (
  SELECT owner_key, owner_name FROM bi_monitoring_history
  UNION ALL SELECT owner_key, owner_name FROM bi_dim_run
  UNION ALL SELECT owner_key, owner_name FROM bi_fact_incident
  UNION ALL SELECT owner_key, owner_name FROM bi_fact_table_status
)
GROUP BY owner_key
