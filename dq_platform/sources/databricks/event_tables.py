"""The relations that hold pipeline events, and how to read only some pipelines from them."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from dq_platform.connections.statements import Statements
from dq_platform.formats.globs import like_pattern
from dq_platform.settings.places import EventLogs
from dq_platform.sources.databricks.failures import querying
from dq_platform.sources.databricks.load import LiveLoad
from dq_platform.sources.databricks.relations import Relation, name_parts
from dq_platform.sources.databricks.windows import read_relation

# An event log's columns are fixed, which saves a statement for each pipeline. None needs converting.
_LOG_COLUMNS = dict.fromkeys(("id", "sequence", "origin", "timestamp", "message", "error", "details", "event_type"), "")


def system_events(place: EventLogs) -> Relation:
    return Relation.table(place.system_table, ("event_time",))


def system_pipelines(place: EventLogs) -> Relation:
    return Relation.table(f"{name_parts(place.system_table)[0]}.lakeflow.pipelines")


def published_log(name: str) -> Relation:
    return Relation.table(name, ("timestamp",), _LOG_COLUMNS)


def log_function(pipeline_id: str) -> Relation:
    name, argument = f"event_log({pipeline_id})", {"pipeline_id": pipeline_id}
    return Relation(name, "event_log(:pipeline_id)", ("timestamp",), _LOG_COLUMNS, parameters=argument)


def matching_in_system_table(place: EventLogs) -> list[str]:
    """The system table covers every workspace of its region, and the REST API would list the pipelines of only one."""
    relation, wanted = system_pipelines(place), place.pipelines
    parameters = {f"name_{index}": like_pattern(glob) for index, glob in enumerate(wanted.name)}
    conditions = [" OR ".join(f"lower(name) LIKE :{name} ESCAPE '!'" for name in parameters)]
    for index, (key, glob) in enumerate(wanted.tags.items()):
        parameters |= {f"key_{index}": key.lower(), f"value_{index}": like_pattern(glob)}
        is_wanted = f"lower(tag.key) = :key_{index} AND lower(tag.value) LIKE :value_{index} ESCAPE '!'"
        conditions.append(f"exists(map_entries(tags), tag -> {is_wanted})")
    select = f"""
        SELECT DISTINCT pipeline_id FROM (
          SELECT pipeline_id, max_by(name, change_time) AS name, max_by(tags, change_time) AS tags
          FROM {relation.sql} GROUP BY workspace_id, pipeline_id
        ) WHERE ({") AND (".join(conditions)})"""
    with querying(relation.name, place.workspace):
        return [str(row["pipeline_id"]) for row in Statements(place.workspace).run(select, parameters).rows()]


def read_pipelines(load: LiveLoad, relation: Relation, id_column: str, pipeline_ids: Iterable[str]) -> None:
    """Each has its own watermark, so a new one gets its history. Those that are equally far share their statements."""
    groups = defaultdict[object, dict[str, str]](dict)
    for pipeline_id in sorted(pipeline_ids):
        key = f"{relation.name} {pipeline_id}"
        groups[load.start_of(key)][key] = pipeline_id
    condition = f"array_contains(from_json(:pipeline_ids, 'ARRAY<STRING>'), {id_column})"
    for group in groups.values():
        chosen = {"pipeline_ids": json.dumps(list(group.values()))}
        read_relation(load, replace(relation, condition=condition, parameters=chosen), list(group))
