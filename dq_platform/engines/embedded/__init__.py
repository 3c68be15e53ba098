"""In-memory DuckDB over Delta tables, in a folder or a storage account."""
