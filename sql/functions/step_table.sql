-- The table that a step works for. Where it and its run name different ones, it is the pair, as in `orders/staging`.
CREATE FUNCTION step_table(own_table STRING, run_table STRING) RETURNS STRING
RETURN CASE WHEN lower(own_table) <> lower(run_table) THEN run_table || '/' || own_table ELSE coalesce(own_table, run_table) END
