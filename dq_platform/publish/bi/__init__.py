"""Generates Power BI and Qlik files from the star schema in sql/bi/, and exports its data."""
