"""What is made for people outside Dagster: the cockpit, the BI model and the estate's lineage."""
