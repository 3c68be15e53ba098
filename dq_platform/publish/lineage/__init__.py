"""The monitored estate as Dagster shows it: a snapshot that a run writes, and that definitions load from."""
