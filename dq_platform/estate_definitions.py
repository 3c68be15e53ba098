"""The second code location: the monitored estate, as external assets."""

import dagster as dg

from dq_platform.defs import build_estate_definitions, settings_or_demo


@dg.definitions
def defs() -> dg.Definitions:
    return build_estate_definitions(settings_or_demo())
