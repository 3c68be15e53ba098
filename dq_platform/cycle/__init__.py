"""The order of work, what is stale, and the upkeep. Dagster, the commands, tests and benchmarks all go through it."""
