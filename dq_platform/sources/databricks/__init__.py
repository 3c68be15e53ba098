"""Sources that are read from a Databricks workspace."""

from dq_platform.sources.databricks.event_logs import from_event_logs
from dq_platform.sources.databricks.system_tables import from_system_tables

__all__ = ["from_event_logs", "from_system_tables"]
