-- The sum of an array, and NULL for an empty one.
CREATE FUNCTION total(numbers ARRAY<DOUBLE>) RETURNS DOUBLE
RETURN CASE WHEN size(numbers) > 0 THEN aggregate(numbers, CAST(0 AS DOUBLE), (so_far, number) -> so_far + number) END
