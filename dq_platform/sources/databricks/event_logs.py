"""Loads the event logs of a workspace's pipelines, by the way that `via` names."""

from collections.abc import Callable, Iterable

from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings.places import EventLogs, PipelineFilter
from dq_platform.sources.databricks import event_tables
from dq_platform.sources.databricks.event_api import read_api
from dq_platform.sources.databricks.failures import Forbidden, Missing, Refusal, unless_down
from dq_platform.sources.databricks.load import LiveLoad
from dq_platform.sources.databricks.pipelines import Pipeline, pipelines_named
from dq_platform.sources.databricks.relations import Relation
from dq_platform.sources.databricks.windows import read_relation
from dq_platform.sources.health import Reading, summary_of
from dq_platform.sources.intake import Intake

NO_MATCH = "No pipeline that can be seen matches the settings."


def from_event_logs(warehouse: Warehouse, table: str, place: EventLogs, intake: Intake) -> list[Reading]:
    location = f"{place.workspace.host} (via {place.via})"

    def read() -> list[Reading]:
        load = LiveLoad(warehouse, table, place, location, intake)
        try:
            if place.via == "system_table":
                return [_from_system_table(load, place)]
            if place.via == "tables" and place.tables:
                return _from_listed_tables(load, place)
            return _from_each_pipeline(load, place)
        except Refusal as refusal:
            return [load.reading("Down", str(refusal))]

    return unless_down(intake.outages, place.workspace, location, read)


def is_filtered(place: EventLogs) -> bool:
    return place.pipelines != PipelineFilter()


def log_of(pipeline: Pipeline, place: EventLogs) -> Relation:
    if place.via == "function":
        return event_tables.log_function(pipeline.id)
    if not (name := pipeline.published_log()):
        raise Missing(f"{pipeline} does not publish its event log.")
    return event_tables.published_log(name)


def _from_system_table(load: LiveLoad, place: EventLogs) -> Reading:
    relation = event_tables.system_events(place)
    if not is_filtered(place):
        read_relation(load, relation)
        return load.reading()
    pipeline_ids = event_tables.matching_in_system_table(place)
    event_tables.read_pipelines(load, relation, "pipeline_id", pipeline_ids)
    return load.reading("Up", None if pipeline_ids else NO_MATCH)


def _from_listed_tables(load: LiveLoad, place: EventLogs) -> list[Reading]:
    pipelines, skipped = _discovered(load, place) if is_filtered(place) else ([], [])
    problems = []
    for relation in map(event_tables.published_log, place.tables):
        try:
            if is_filtered(place):
                event_tables.read_pipelines(load, relation, "origin.pipeline_id", (one.id for one in pipelines))
            else:
                read_relation(load, relation)
        except Refusal as refusal:
            problems.append(str(refusal))
    note = NO_MATCH if is_filtered(place) and not pipelines else None
    return [load.reading("Down" if problems else "Up", summary_of(problems) or note), *skipped]


def _from_each_pipeline(load: LiveLoad, place: EventLogs) -> list[Reading]:
    def read(pipeline: Pipeline) -> None:
        # An idle pipeline is read twice, for events that trail its update, and then left to the sweeps.
        earlier = load.memory.activity.get(pipeline.id, [])
        if not load.is_thorough and pipeline.last_activity and earlier == [pipeline.last_activity] * 2:
            return
        if place.via == "api":
            read_api(load, pipeline)
        else:
            read_relation(load, log_of(pipeline, place))
        load.memory.activity[pipeline.id] = [*earlier[-1:], pipeline.last_activity]

    pipelines, skipped = _discovered(load, place)
    refused = _try_each(load, pipelines, read)
    load.save()
    if len(refused) < len(pipelines):
        return [load.reading(), *skipped, *refused]
    if skipped or refused:
        return [load.reading("Down", "Not one pipeline can be read."), *skipped, *refused]
    return [load.reading("Up", NO_MATCH)]


def _discovered(load: LiveLoad, place: EventLogs) -> tuple[list[Pipeline], list[Reading]]:
    """The pipelines that match, and a reading for each whose tags cannot be seen."""
    matching: list[Pipeline] = []

    def consider(pipeline: Pipeline) -> None:
        if pipeline.has_tags(place.pipelines):
            matching.append(pipeline)

    return matching, _try_each(load, pipelines_named(place.workspace, place.pipelines), consider)


def _try_each(load: LiveLoad, pipelines: Iterable[Pipeline], action: Callable[[Pipeline], None]) -> list[Reading]:
    """A pipeline that was never open to us is Absent. One that was, and is no longer, is Down."""
    refused = []
    for pipeline in pipelines:
        try:
            action(pipeline)
        except Refusal as refusal:
            was_read = pipeline.id in load.memory.activity
            is_absent = isinstance(refusal, Forbidden | Missing) and not was_read
            message = str(refusal) if str(refusal).startswith(str(pipeline)) else f"{pipeline}: {refusal}"
            refused.append(Reading(f"{load.location} {pipeline.id}", "Absent" if is_absent else "Down", message))
            if was_read:
                # So that cycles keep trying it, and do not call it Up.
                load.memory.activity[pipeline.id] = []
    return refused
