"""Whether a table can be trusted, answered without a query. It imports nothing heavy."""
