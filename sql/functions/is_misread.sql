-- Whether a time that may be left out is there, and is not in ISO 8601. The Azure CLI writes a null as None, and
-- DuckDB takes 02/11/26 for a day in the year 2.
CREATE FUNCTION is_misread(written STRING, moment TIMESTAMP) RETURNS BOOLEAN
RETURN CASE
  WHEN moment IS NULL THEN written NOT IN ('', 'None')
  WHEN moment < TIMESTAMP '1000-01-01 00:00:00' THEN NOT startswith(written, '0001-')
END
