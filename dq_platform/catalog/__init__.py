"""What the files in sql/ say. It knows no table by name."""
