-- description: The dropped rows in the history add up to those of the flows.
-- checks: dq_test_history
-- runs: daily
SELECT run_id, sum(rows_dropped) AS rows_missing
FROM (
  SELECT run_id, rows_dropped FROM dq_flow_result
  UNION ALL
  SELECT run_id, -rows_dropped FROM dq_test_history
)
GROUP BY run_id
HAVING sum(rows_dropped) <> 0
