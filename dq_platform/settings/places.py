"""Where the lake is kept and where sources are read. Secrets are named by environment variable, never written down."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Discriminator, Field, PositiveFloat, PositiveInt, Tag, model_validator

from dq_platform.errors import SettingsError
from dq_platform.settings.fields import LocalPath, OneOrMore, Section, VariableName, WebAddress


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise SettingsError(f"The environment variable {variable} is not set.")
    return value


class Folder(Section):
    path: LocalPath


class _SignIn(Section):
    """One way to sign in must be named. Nothing is guessed, since a default chain may pick an unintended identity."""

    tenant_id: str | None = None
    client_id: str | None = None
    client_secret_env: VariableName | None = None
    # With `client_id`, a user-assigned one.
    managed_identity: bool = False

    def _require_one_of(self, *ways: str) -> Self:
        ways = (*ways, "client_secret_env", "managed_identity")
        if sum(bool(getattr(self, way)) for way in ways) != 1:
            raise ValueError(f"needs exactly one of {', '.join(ways)}")
        if self.client_secret_env and not self.client_id:
            raise ValueError("needs client_id with client_secret_env")
        return self


class StorageAccount(_SignIn):
    account_url: WebAddress
    key_env: VariableName | None = None
    sas_env: VariableName | None = None

    @model_validator(mode="after")
    def _signs_in(self) -> Self:
        if self.client_secret_env and not self.tenant_id:
            raise ValueError("needs tenant_id with client_secret_env")
        return self._require_one_of("key_env", "sas_env")


class Workspace(_SignIn):
    """`client_secret_env` is Databricks OAuth, or with `tenant_id` Entra ID."""

    host: WebAddress
    warehouse_id: str | None = None
    token_env: VariableName | None = None
    profile: str | None = None

    @model_validator(mode="after")
    def _signs_in(self) -> Self:
        return self._require_one_of("token_env", "profile")


def _with_warehouse(workspace: Workspace) -> Workspace:
    if not workspace.warehouse_id:
        raise ValueError("needs the warehouse_id of a SQL warehouse")
    return workspace


SqlWorkspace = Annotated[Workspace, AfterValidator(_with_warehouse)]


class LogAccount(StorageAccount):
    recent_hours: PositiveInt = 6


class _LiveTables(Section):
    history_days: PositiveInt = 400
    overlap_hours: PositiveFloat = 24


class SystemTables(_LiveTables):
    workspace: SqlWorkspace
    catalog: str = "system"


class PipelineFilter(Section):
    """Patterns with `*` and `?`, in any letter case. A pipeline must match one name and every tag."""

    name: OneOrMore[str] = ("*",)
    tags: dict[str, str] = Field(default_factory=dict)


class EventLogs(_LiveTables):
    workspace: Workspace
    via: Literal["system_table", "tables", "function", "api"] = "system_table"
    system_table: str = "system.lakeflow.pipeline_events"
    tables: OneOrMore[str] = ()
    pipelines: PipelineFilter = PipelineFilter()

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if self.via != "api" and not self.workspace.warehouse_id:
            raise ValueError("needs workspace.warehouse_id, unless via is api")
        return self


class SqlWarehouse(NamedTuple):
    """Where another program, such as Power BI, can query the lake."""

    host: str
    http_path: str
    catalog: str
    schema: str


class LocalLake(Section):
    sql_warehouse: ClassVar[None] = None
    engine: Literal["embedded"] = "embedded"
    path: LocalPath = Field(default=Path("lake"), validate_default=True)


class AzureLake(StorageAccount):
    sql_warehouse: ClassVar[None] = None
    engine: Literal["embedded"] = "embedded"
    container: str
    path: str = "dq_platform"


class DatabricksLake(Section):
    engine: Literal["databricks"]
    workspace: SqlWorkspace
    catalog: str
    schema_name: str = Field(alias="schema")
    volume: str = "dq_platform"

    @property
    def sql_warehouse(self) -> SqlWarehouse:
        http_path = f"/sql/1.0/warehouses/{self.workspace.warehouse_id}"
        return SqlWarehouse(urlsplit(self.workspace.host).netloc, http_path, self.catalog, self.schema_name)


def _sort_of(given: Any) -> str:
    """The tags are in angle brackets so that error messages can leave them out."""
    keys = given if isinstance(given, dict) else getattr(given, "__dict__", {})
    if "workspace" in keys or keys.get("engine") == "databricks":
        return "<workspace>"
    return "<account>" if "account_url" in keys else "<local>"


def _live_unless_path(given: Any) -> str:
    keys = given if isinstance(given, dict) else getattr(given, "__dict__", {})
    return "<local>" if "path" in keys or not keys else "<live>"


_Local = Annotated[Folder, Tag("<local>")]
AdfPlace = Annotated[_Local | Annotated[LogAccount, Tag("<live>")], Discriminator(_live_unless_path)]
SystemPlace = Annotated[_Local | Annotated[SystemTables, Tag("<live>")], Discriminator(_live_unless_path)]
EventPlace = Annotated[_Local | Annotated[EventLogs, Tag("<live>")], Discriminator(_live_unless_path)]
LakePlace = Annotated[
    Annotated[LocalLake, Tag("<local>")]
    | Annotated[AzureLake, Tag("<account>")]
    | Annotated[DatabricksLake, Tag("<workspace>")],
    Discriminator(_sort_of),
]
