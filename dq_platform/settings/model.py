"""What the settings file may hold, with every default."""

from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from dq_platform.settings.alerts import Alerts
from dq_platform.settings.bi import Bi
from dq_platform.settings.fields import LocalPath, OneOrMore, Section, Severity, TimeZone, WebAddress
from dq_platform.settings.places import AdfPlace, EventPlace, LakePlace, SystemPlace


class Sources(Section):
    adf_logs: OneOrMore[AdfPlace] = ()
    system_tables: OneOrMore[SystemPlace] = ()
    event_logs: OneOrMore[EventPlace] = ()


class Label(Section):
    """Where a run's use case or table name comes from."""

    key: str = ""
    annotation_position: PositiveInt | None = None
    parameter: str = ""
    user_property: str = ""


class Labels(Section):
    use_case: Label = Label()
    table_name: Label = Label()


class Match(Section):
    """Patterns with `*` and `?`, in any letter case. All that are given must match."""

    factory: str = "*"
    workspace: str = "*"
    use_case: str = "*"
    name: str = "*"
    table: str = "*"

    @property
    def is_for_tables(self) -> bool:
        return "table" in self.model_fields_set


class EstateEntry(Section):
    match: Match
    use_case: str | None = None
    data_product: str | None = None
    environment: str | None = None
    owner: str | None = None
    severity: Severity | None = None

    @model_validator(mode="after")
    def _is_not_circular(self) -> EstateEntry:
        if self.use_case and self.match.use_case != "*":
            raise ValueError("cannot both match on a use case and set one")
        if self.match.is_for_tables:
            if self.use_case or self.environment:
                raise ValueError("matches a table, so it can set only owner, severity and data_product")
            if self.match.model_fields_set & {"use_case", "name"}:
                raise ValueError("can match a table together with a factory or workspace, but no use_case or name")
        elif self.data_product and self.match.model_fields_set != {"use_case"}:
            raise ValueError("can set a data_product only if it matches a table, or on use_case alone")
        return self


class Schedule(Section):
    cycle_minutes: PositiveInt = 15
    upkeep_hour: int = Field(default=4, ge=0, le=23)
    keep_runs_days: PositiveFloat = 14

    @field_validator("cycle_minutes")
    @classmethod
    def _divides_an_hour(cls, minutes: int) -> int:
        if 60 % minutes:
            raise ValueError("must divide an hour evenly, as 5, 15 or 60 do")
        return minutes


class Lineage(Section):
    """The snapshot from which Dagster shows the monitored estate."""

    path: LocalPath = Field(default=Path(".dagster/estate"), validate_default=True)
    days: PositiveInt = 45
    # Beyond these, a pipeline's tables become one asset.
    max_tables: PositiveInt = 5000
    max_tables_per_pipeline: PositiveInt = 100


class Cockpit(Section):
    enabled: bool = True
    path: LocalPath = Field(default=Path("cockpit.html"), validate_default=True)


class Settings(Section):
    warehouse: LakePlace = Field(default={}, validate_default=True)
    sources: Sources = Sources()
    registry: LocalPath | None = None
    custom_sql: LocalPath | None = None
    time_zone: TimeZone = "UTC"
    # Rhythms and anomalies need some weeks of history.
    retention_days: int | None = Field(default=None, ge=35)
    currency: str = "USD"
    include_debug_runs: bool = False
    error_texts: Literal["cleaned", "codes"] = "cleaned"
    labels: Labels = Labels()
    estate: OneOrMore[EstateEntry] = ()
    workspace_urls: dict[str, WebAddress] = Field(default_factory=dict)
    schedule: Schedule = Schedule()
    alerts: Alerts = Alerts()
    bi: Bi = Bi()
    dagster_url: WebAddress | None = None
    lineage: Lineage = Field(default={}, validate_default=True)
    cockpit: Cockpit = Field(default={}, validate_default=True)
    simulated: bool = False
    # Set by the loader, not by the user.
    folder: LocalPath = Field(default=Path(), validate_default=True)
    # Set by `build_definitions`, for links to assets.
    key_prefix: tuple[str, ...] = ()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)
