-- Why a record is rejected for its counts, if it is. They are parsed as DOUBLE, since a BIGINT would turn the largest
-- into NULL. Up to the limit a DOUBLE is exact, and thousands of such counts still have a sum.
CREATE FUNCTION impossible_count(counts ARRAY<DOUBLE>) RETURNS STRING
RETURN CASE WHEN array_min(counts) < 0 OR array_max(counts) > 1e15 THEN 'it has an impossible count, negative or over 10^15' END
