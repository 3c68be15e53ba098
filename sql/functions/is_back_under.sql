-- Whether a rate proves a recovery. One within a fifth of its limit does so only as the third in a row that is not over.
CREATE FUNCTION is_back_under(subject STRING, moment TIMESTAMP, is_over BOOLEAN, share DOUBLE, tolerated DOUBLE) RETURNS BOOLEAN
RETURN NOT is_over AND (
  coalesce(share * 5 <= tolerated * 4, true)
  OR NOT bool_or(is_over) OVER (PARTITION BY subject ORDER BY moment, is_over ROWS 2 PRECEDING)
)
