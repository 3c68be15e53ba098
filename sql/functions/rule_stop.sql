-- The cause that a Fail rule's finding shares with the failure of the flow that it stopped.
CREATE FUNCTION rule_stop(table_name STRING) RETURNS STRING
RETURN ('A rule stopped ' || table_name)
