"""The rules as code for a Lakeflow pipeline."""
