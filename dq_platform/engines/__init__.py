"""Runs the SQL and stores the tables, behind one interface. It knows no table by name."""
