"""Finds the pipelines that settings ask for, and reads their events from the REST API."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from dq_platform.connections.databricks import workspace_client, workspace_errors
from dq_platform.engines.databricks.sql import identifier
from dq_platform.formats.globs import matches
from dq_platform.settings.places import PipelineFilter, Workspace
from dq_platform.sources.databricks.failures import asking_for

_API = "/api/2.0/pipelines"
# The most that a page may hold.
PIPELINES_A_PAGE = 100
EVENTS_A_PAGE = 250

Json = dict[str, Any]


@dataclass
class Pipeline:
    workspace: Workspace
    id: str
    name: str
    # The same for as long as the pipeline stays idle. None while it is, or may be, at work.
    last_activity: str | None

    def __str__(self) -> str:
        return f"The pipeline {self.name}"

    def has_tags(self, wanted: PipelineFilter) -> bool:
        if not wanted.tags:
            return True
        tags = {key.lower(): value for key, value in self._spec.get("tags", {}).items()}
        return all(key.lower() in tags and matches(tags[key.lower()], glob) for key, glob in wanted.tags.items())

    def published_log(self) -> str | None:
        log = {"catalog": self._spec.get("catalog"), "schema": self._spec.get("schema") or self._spec.get("target")}
        log |= self._spec.get("event_log", {})
        if not log.get("name"):
            return None
        parts = [str(log[key]) for key in ("catalog", "schema", "name") if log.get(key)]
        return ".".join(p if p.isidentifier() else identifier(p) for p in parts)

    def events(self, since: datetime) -> Iterator[Json]:
        """The SDK's own call leaves out `details`, and with them all counts and statuses."""
        query = {"filter": f"timestamp > '{since:%Y-%m-%dT%H:%M:%S}.000Z'", "order_by": "timestamp asc"}
        with asking_for(str(self)):
            yield from _paged(self.workspace, f"{_API}/{self.id}/events", "events", EVENTS_A_PAGE, query)

    @cached_property
    def _spec(self) -> Json:
        with asking_for(str(self)):
            return dict(get(self.workspace, f"{_API}/{self.id}").get("spec", {}))


def pipelines_named(workspace: Workspace, wanted: PipelineFilter) -> list[Pipeline]:
    """Tags are not in the list, and asking for them can be refused: see `Pipeline.has_tags`."""
    with asking_for("The list of pipelines"):
        listed = list(_paged(workspace, _API, "statuses", PIPELINES_A_PAGE, {}))
    pipelines = (Pipeline(workspace, one["pipeline_id"], one.get("name", ""), _last_activity(one)) for one in listed)
    named = (pipeline for pipeline in pipelines if any(matches(pipeline.name, glob) for glob in wanted.name))
    return sorted(named, key=lambda pipeline: (pipeline.name, pipeline.id))


def get(workspace: Workspace, path: str, query: Json | None = None) -> Json:
    client = workspace_client(workspace)
    with workspace_errors(workspace):
        return dict(client.api_client.do("GET", path, query=query, headers={"Accept": "application/json"}))


def _paged(workspace: Workspace, path: str, key: str, size: int, query: Json) -> Iterator[Json]:
    while True:
        page = get(workspace, path, query | {"max_results": size})
        yield from page.get(key, [])
        if not page.get("next_page_token"):
            return
        # The token holds the filter and the order, and the API refuses them beside it.
        query = {"page_token": page["next_page_token"]}


def _last_activity(listed: Json) -> str | None:
    updates = listed.get("latest_updates", [])
    is_idle = updates and all(update.get("state") in ("COMPLETED", "FAILED", "CANCELED") for update in updates)
    return json.dumps(sorted(update["update_id"] for update in updates)) if is_idle else None
