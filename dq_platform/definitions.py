"""The entry point for Dagster. DQ_PLATFORM_CONFIG names the settings; without any, it shows the demo."""

import dagster as dg

from dq_platform.defs import build_definitions, settings_or_demo


@dg.definitions
def defs() -> dg.Definitions:
    # The executor is for what is materialized by hand. Each job names its own.
    return dg.Definitions.merge(build_definitions(settings_or_demo()), dg.Definitions(executor=dg.in_process_executor))
