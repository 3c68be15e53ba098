"""A SQL warehouse, with the tables in Unity Catalog."""
