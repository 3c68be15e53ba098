"""The steps from findings to incidents and messages. None sends a statement while nothing has changed."""

from datetime import datetime
from functools import partial
from math import inf
from typing import Any

from dq_platform.alerts.delivery import outbox
from dq_platform.alerts.delivery.items import headline
from dq_platform.alerts.delivery.ledger import LEDGER
from dq_platform.alerts.incidents import clock
from dq_platform.alerts.incidents.edits import digests
from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.alerts.incidents.tracking import Tracked, track_incidents
from dq_platform.catalog.table import INCIDENTS, WRITER
from dq_platform.cycle.builder import Builder
from dq_platform.formats.rendering import printable
from dq_platform.sources.tables import REGISTRY

MOST_NAMED = 50


def advance_clock(builder: Builder, now: datetime) -> None:
    warehouse, reads = builder.warehouse, builder.readable(clock.INPUTS)
    ask = partial(clock.next_due, warehouse)
    next_due = partial(builder.memories[WRITER].unless_unchanged, clock.CLOCK, ask, reads=reads)
    if clock.advance(warehouse, next_due(), now):
        # Asked now, so that the next cycle need not wake the warehouse for it.
        next_due()


def follow_incidents(builder: Builder, now: datetime) -> dict[str, Any]:
    warehouse, memory, done = builder.warehouse, builder.memories[INCIDENTS], list[Tracked]()
    registry = builder.memories[WRITER].records.get(REGISTRY)
    rules = digests(warehouse, registry.result if registry else None)

    def track() -> dict[str, Any]:
        tracked = track_incidents(warehouse, now, rules)
        done.append(tracked)
        return {"open": tracked.open_count, "held_until": tracked.held_until}

    last, reads = memory.records.get(TRAIL), builder.readable(warehouse.catalog[TRAIL].inputs)
    is_due = last is not None and now.timestamp() >= (last.result["held_until"] or inf)
    state = memory.unless_unchanged(
        TRAIL, track, reads=reads, writes=builder.readable([TRAIL]), facts=rules, force=is_due
    )
    opened = [incident for tracked in done for incident in tracked.opened]
    lines = (
        f"{i.incident_id} {i.urgency}: {headline(i, warehouse.catalog)}. {i.evidence}" for i in opened[:MOST_NAMED]
    )
    return {
        "incidents_open": state["open"],
        "incidents_opened": len(opened),
        "incidents_recovered": sum(tracked.recovered for tracked in done),
        "new_incidents": "\n".join(map(printable, lines)) or None,
    }


def agenda(builder: Builder) -> dict[str, float]:
    """For each kind, when its next message is due, as a Unix time."""
    warehouse, reads = builder.warehouse, builder.readable([TRAIL, LEDGER])
    facts = [kind.name for kind in warehouse.catalog.kinds], warehouse.settings.alerts, warehouse.settings.time_zone
    return builder.memories[INCIDENTS].unless_unchanged(
        LEDGER, lambda: outbox.agenda(warehouse), reads=reads, facts=facts
    )
