"""Loads a pipeline's events from the REST API. They are parsed here, as a file's are."""

from contextlib import suppress
from datetime import datetime
from itertools import islice

import msgspec
import pyarrow as pa

from dq_platform.sources.databricks.load import LiveLoad
from dq_platform.sources.databricks.pipelines import Json, Pipeline

BATCH_EVENTS = 20_000


def read_api(load: LiveLoad, pipeline: Pipeline) -> None:
    events = pipeline.events(load.start_of(pipeline.id))
    while batch := [(_position(event), msgspec.json.encode(event).decode()) for event in islice(events, BATCH_EVENTS)]:
        positions, texts = zip(*batch, strict=True)
        rows, unreadable = load.parser.parse(
            pa.table({"file": [0] * len(batch), "position": positions, "record": texts})
        )
        load.store(rows)
        load.reject(f"pipeline {pipeline.id}", unreadable)
    load.move_on([pipeline.id], load.started_at)


def _position(event: Json) -> int:
    """Its time in microseconds, as for a row of a table."""
    with suppress(KeyError, TypeError, ValueError):
        return round(datetime.fromisoformat(event["timestamp"]).timestamp() * 1_000_000)
    return 0
