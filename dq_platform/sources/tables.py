"""Which source fills which tables. Light to import, since Dagster's definitions need it."""

SYSTEM_TABLES = {
    "raw_jobs": "lakeflow.jobs",
    "raw_job_run_timeline": "lakeflow.job_run_timeline",
    "raw_job_task_run_timeline": "lakeflow.job_task_run_timeline",
    "raw_pipelines": "lakeflow.pipelines",
    "raw_pipeline_update_timeline": "lakeflow.pipeline_update_timeline",
    "raw_usage": "billing.usage",
    "raw_list_prices": "billing.list_prices",
}
BILLING_TABLES = ("raw_usage", "raw_list_prices")

REGISTRY = "registry"
TABLES_BY_SOURCE = {
    "adf_logs": ("raw_adf_events",),
    "system_tables": tuple(SYSTEM_TABLES),
    "event_logs": ("raw_pipeline_events",),
    REGISTRY: ("dq_rule_versions",),
}
SOURCE_OF = {table: source for source, tables in TABLES_BY_SOURCE.items() for table in tables}
