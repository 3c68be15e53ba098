"""The rows that a dry run tests: a file, a folder or a table."""
