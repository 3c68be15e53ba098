"""Tries a workspace's sign-in, warehouse, tables and pipelines. It reads no row of a table."""

import json
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from dq_platform.connections.statements import Statements
from dq_platform.doctor.finding import Finding
from dq_platform.engines.databricks.sql import identifier
from dq_platform.engines.databricks.volume import Volume
from dq_platform.errors import SourceError
from dq_platform.settings.places import DatabricksLake, EventLogs, SystemTables, Workspace
from dq_platform.sources.databricks import event_tables
from dq_platform.sources.databricks.event_logs import NO_MATCH, is_filtered, log_of
from dq_platform.sources.databricks.failures import Forbidden, Missing, asking_for, probe, querying
from dq_platform.sources.databricks.pipelines import Pipeline, get, pipelines_named
from dq_platform.sources.databricks.relations import Relation, name_parts
from dq_platform.sources.databricks.system_tables import OPTIONAL_TABLES, system_relation
from dq_platform.sources.databricks.windows import columns_of
from dq_platform.sources.tables import SYSTEM_TABLES

_TEST_NAME = "_dq_platform_doctor"


@dataclass(frozen=True)
class Principal:
    """Whoever is signed in, and the commands that give them a right."""

    name: str

    def grant(self, privileges: str, kind: str, *parts: str) -> str:
        return f"GRANT {privileges} ON {kind} {identifier(*parts)} TO {identifier(self.name)};"

    def grants_within(self, privileges: str, kind: str, *parts: str) -> str:
        """A grant on a schema or a table works only together with USE CATALOG and USE SCHEMA."""
        usage = [self.grant("USE CATALOG", "CATALOG", *parts[:1]), self.grant("USE SCHEMA", "SCHEMA", *parts[:2])]
        return "\n".join([*usage, self.grant(privileges, kind, *parts)])

    def permit(self, level: str, kind: str, object_id: str) -> str:
        entry = {"user_name" if "@" in self.name else "service_principal_name": self.name, "permission_level": level}
        request = json.dumps({"access_control_list": [entry]})
        return f"databricks {kind} update-permissions {object_id} --json '{request}'"


def check_system_tables(place: SystemTables) -> Iterator[Finding]:
    principal = yield from _connect(place.workspace)
    if principal:
        missing = "Check `catalog`, or have an account admin enable this system schema."
        for table in SYSTEM_TABLES:
            finding = _check_table(place.workspace, principal, system_relation(place, table), missing)
            yield _optional(finding) if table in OPTIONAL_TABLES else finding


def check_event_logs(place: EventLogs) -> Iterator[Finding]:
    principal = yield from _connect(place.workspace, needs_warehouse=place.via != "api")
    if not principal:
        return
    check = partial(_check_table, place.workspace, principal)
    if place.via == "system_table":
        preview = "system.lakeflow_pipeline_events_preview.pipeline_events"
        yield check(event_tables.system_events(place), f"Set `system_table: {preview}`, or choose another `via`.")
        if is_filtered(place):
            yield check(event_tables.system_pipelines(place), "Remove `pipelines`, or choose another `via`.")
        return
    listed = place.tables if place.via == "tables" else ()
    for name in listed:
        yield check(event_tables.published_log(name), "Correct its name under `tables`.")
    if is_filtered(place) or not listed:
        yield from _check_pipelines(place, principal, reads_logs=not listed)


def check_lake(lake: DatabricksLake) -> Iterator[Finding]:
    """Creates the Volume if need be, as a first run does, and leaves nothing else behind."""
    principal = yield from _connect(lake.workspace)
    if not principal:
        return
    schema = (lake.catalog, lake.schema_name)
    schema_name, volume_name = ".".join(schema), ".".join((*schema, lake.volume))

    def create_table() -> None:
        with querying(f"The schema {schema_name}", lake.workspace):
            for statement in ("CREATE OR REPLACE TABLE {} (id INT) USING DELTA", "DROP TABLE IF EXISTS {}"):
                Statements(lake.workspace).run(statement.format(identifier(*schema, _TEST_NAME)))

    def use_volume() -> None:
        volume = Volume(lake)
        with asking_for(volume_name):
            if not volume.exists():
                Statements(lake.workspace).run(f"CREATE VOLUME IF NOT EXISTS {identifier(*schema, lake.volume)}")
            volume.write(_TEST_NAME, b"")
            volume.delete(_TEST_NAME)

    grants = principal.grants_within("CREATE TABLE, SELECT, MODIFY", "SCHEMA", *schema)
    create = f"Check `catalog` and `schema`, or run:\nCREATE SCHEMA {identifier(*schema)};\n{grants}"
    tables = _tried(schema_name, create_table, "Tables can be created.", grants, create)
    yield tables
    if tables.fix != create:
        grants = principal.grants_within("CREATE VOLUME, READ VOLUME, WRITE VOLUME", "SCHEMA", *schema)
        yield _tried(volume_name, use_volume, "The Volume can be read and written.", grants)


def _connect(workspace: Workspace, *, needs_warehouse: bool = True) -> Generator[Finding, None, Principal | None]:
    fix = "Check `host`, and the network between here and there."
    try:
        probe(workspace)
        fix = "Check the sign-in settings, and that the identity has been added to the workspace."
        with asking_for("Signing in"):
            principal = Principal(get(workspace, "/api/2.0/preview/scim/v2/Me")["userName"])
    except SourceError as error:
        yield Finding(workspace.host, "problem", str(error), fix)
        return None
    yield Finding(workspace.host, "ok", f"Signed in as {principal.name}.")
    if not needs_warehouse:
        return principal

    def run_statement() -> None:
        with asking_for("The warehouse"):
            Statements(workspace).run("SELECT 1")

    permit = principal.permit("CAN_USE", "warehouses", str(workspace.warehouse_id))
    missing = "Set `warehouse_id` to the last part of the warehouse's HTTP path."
    finding = _tried(f"warehouse {workspace.warehouse_id}", run_statement, "It runs SQL.", permit, missing)
    yield finding
    return principal if finding.status == "ok" else None


def _check_table(workspace: Workspace, principal: Principal, relation: Relation, if_missing: str) -> Finding:
    grants = principal.grants_within("SELECT", "TABLE", *name_parts(relation.name))
    return _tried(relation.name, partial(columns_of, workspace, relation), "It can be read.", grants, if_missing)


def _check_pipelines(place: EventLogs, principal: Principal, *, reads_logs: bool) -> Iterator[Finding]:
    findings = []
    for pipeline in pipelines_named(place.workspace, place.pipelines):
        subject, permit = f"pipeline {pipeline.name}", principal.permit("CAN_VIEW", "pipelines", pipeline.id)
        tags = _tried(subject, partial(pipeline.has_tags, place.pipelines), "It matches.", permit)
        if tags.status != "ok":
            findings.append(tags)
        elif pipeline.has_tags(place.pipelines):
            findings.append(_check_log(place, principal, pipeline, subject, permit) if reads_logs else tags)
    if not findings:
        fix = f"Check `pipelines`, and give {principal.name} CAN VIEW on each."
        yield Finding("pipelines", "warning", NO_MATCH, fix)
    # A load goes on without a pipeline, unless it can read none.
    yield from map(_optional, findings) if any(finding.status == "ok" for finding in findings) else findings


def _check_log(place: EventLogs, principal: Principal, pipeline: Pipeline, subject: str, permit: str) -> Finding:
    readable = "Its events can be read."
    if place.via == "api":
        return _tried(subject, lambda: next(pipeline.events(datetime.now(UTC)), None), readable, permit)
    if place.via == "function":
        own = f"Only its owner may call event_log(). Make {principal.name} the owner, or choose another `via`."
        return _tried(subject, partial(columns_of, place.workspace, log_of(pipeline, place)), readable, own)
    publish = "Set `event_log: {catalog, schema, name}` in the pipeline's settings, and run it once."
    spec = _tried(subject, partial(log_of, pipeline, place), readable, permit, publish)
    if spec.status != "ok":
        return spec
    return replace(_check_table(place.workspace, principal, log_of(pipeline, place), publish), subject=subject)


def _tried(
    subject: str, action: Callable[[], object], success: str, if_forbidden: str, if_missing: str = ""
) -> Finding:
    try:
        action()
    except SourceError as error:
        fixes: dict[type, str] = {Forbidden: if_forbidden, Missing: if_missing}
        return Finding(subject, "problem", str(error), fixes.get(type(error), ""))
    return Finding(subject, "ok", success)


def _optional(finding: Finding) -> Finding:
    return replace(finding, status="warning") if finding.status == "problem" and finding.fix else finding
