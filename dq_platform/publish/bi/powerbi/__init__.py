"""A Power BI project: a semantic model in TMDL and a report in PBIR."""
