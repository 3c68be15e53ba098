"""How runs tell sensors what is due, and sensors tell each other: through Dagster's events, not the warehouse."""

import time
from typing import TYPE_CHECKING, Any

import dagster as dg

from dq_platform.alerts.delivery.ledger import LEDGER
from dq_platform.defs.resources import Lake

if TYPE_CHECKING:
    from dq_platform.cycle.builder import Builder

INCIDENTS = "dq_incidents"


def ledger_report(builder: Builder, lake: Lake, **facts: Any) -> dg.AssetMaterialization:
    """Each report of the ledger says what is due."""
    from dq_platform.cycle.incidents import agenda

    return dg.AssetMaterialization(lake.key(LEDGER), metadata={**facts, "next_due": agenda(builder)})


def read_agenda(instance: dg.DagsterInstance, lake: Lake) -> dict[str, float] | None:
    """When each kind's next message is due; None before the first run."""
    event = instance.get_latest_materialization_event(lake.key(LEDGER))
    if not (event and event.asset_materialization and (entry := event.asset_materialization.metadata.get("next_due"))):
        return None
    return entry.value if isinstance(entry.value, dict) else None


def mark_due(kind: str, lake: Lake) -> dg.AssetObservation:
    return dg.AssetObservation(lake.key(INCIDENTS), description=f"Incidents of {kind} are due.", metadata={"due": kind})


def marked_kinds(instance: dg.DagsterInstance, lake: Lake, within_seconds: float) -> set[str]:
    """A running sensor renews its mark on each tick, so one that was switched off has none that is recent."""
    recent = dg.AssetRecordsFilter(lake.key(INCIDENTS), after_timestamp=time.time() - within_seconds)
    observations = (record.asset_observation for record in instance.fetch_observations(recent, limit=500).records)
    return {str(seen.metadata["due"].value) for seen in observations if seen and "due" in seen.metadata}
