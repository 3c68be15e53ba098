-- The table in a finding's name: `orders` in `pl_load in prod, table orders`, or the name itself if it is a plain one.
CREATE FUNCTION named_table(name STRING) RETURNS STRING
RETURN CASE
  WHEN contains(name, ', table ') THEN regexp_extract(name, ', table (.*?)(, (step|under|inside) .*)?$', 1)
  WHEN contains(name, ' in ') OR contains(name, ', ') THEN ''
  ELSE coalesce(name, '')
END
