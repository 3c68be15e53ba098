-- The new rows of removed_runs. `runs` is runs.sql.
SELECT run_id, max(last_at) AS last_at, :now AS removed_at FROM runs GROUP BY run_id HAVING NOT bool_or(is_kept)
