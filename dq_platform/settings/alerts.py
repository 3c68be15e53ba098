"""The `alerts` section of the settings."""

import re
from datetime import time
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from dq_platform.settings.fields import OneOrMore, Section, Severity, VariableName

LOG_ROUTE = "log"


def _fraction(value: Any) -> Any:
    percent = re.fullmatch(r"\s*(\d*[.,]?\d+)\s*%\s*", str(value))
    return float(percent[1].replace(",", ".") + "e-2") if percent else value


Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Rate = Annotated[float, BeforeValidator(_fraction), Field(ge=0, le=1)]


class Limits(Section):
    """The numbers in sql/alerts/. Each is the parameter `:name`, and its overrides are `:name_overrides`."""

    rises: PositiveInt = 3
    noise_sigmas: NonNegativeFloat = 3
    drop_rate: Rate = 0.005
    runs_before_zero: PositiveInt = 5
    across_hours: PositiveFloat = Field(default=24, le=24 * 31)
    other_products: PositiveInt = 1
    anomaly_sigmas: PositiveFloat = Field(default=3, le=20)
    trivial_change: Rate = 0.3
    trivial_rows: NonNegativeFloat = 100
    trivial_seconds: NonNegativeFloat = 300
    trivial_cost: NonNegativeFloat = 1
    stuck_factor: PositiveFloat = 3
    late_minutes: NonNegativeFloat = 0


class Subjects(Section):
    """Patterns with `*` and `?`, in any letter case. All that are given must match."""

    kind: str = "*"
    rule: str = "*"
    data_product: str = "*"
    dataset: str = "*"
    table: str = "*"

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError(f"must name one of {', '.join(type(self).model_fields)}")
        return self


class Mute(Subjects):
    environment: str = "*"
    activity: str = "*"


class Override(Limits):
    match: Subjects


class Deadline(Section):
    """A run of the use case or of the pipeline or job, or a load of the table, must have succeeded by a time of day."""

    use_case: str = "*"
    name: str = "*"
    table: str | None = Field(default=None, min_length=1)
    environment: str = "*"
    by: Annotated[time, BeforeValidator(lambda text: re.sub(r"^(?=\d:)", "0", str(text)))]
    days: OneOrMore[Annotated[Weekday, BeforeValidator(lambda day: str(day)[:3].lower())]] = get_args(Weekday)
    within_hours: PositiveFloat = 12

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.use_case == self.name == "*" and not self.table:
            raise ValueError("must name a use_case, a name or a table")
        if self.by.tzinfo:
            raise ValueError("takes its zone from time_zone, so `by` must have none")
        return self


class Sla(Section):
    """Minutes from telling the owner to the acknowledgement."""

    critical: PositiveFloat = 30
    high: PositiveFloat = 120
    medium: PositiveFloat = 480
    low: PositiveFloat = 1440


class Audience(Section):
    """Which incidents a route gets: those that match one pattern of each field that is given."""

    owner: OneOrMore[str] = ("*",)
    data_product: OneOrMore[str] = ("*",)
    environment: OneOrMore[str] = ("*",)
    severity: OneOrMore[Severity] = ("Low", "Medium", "High", "Critical")
    kind: OneOrMore[str] = ("*",)


class Route(Section):
    name: str
    channel: Literal["teams", "slack", "email", "pagerduty", "webhook", "apprise"]
    # The variable holds the webhook's URL, the SMTP URL, PagerDuty's routing key or an Apprise URL.
    secret_env: VariableName
    to: OneOrMore[str] = ()
    match: Audience = Audience()
    escalation: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.to) != (self.channel == "email"):
            raise ValueError("needs `to` if its channel is email, and only then")
        return self


class Alerts(Section):
    limits: Limits = Limits()
    overrides: OneOrMore[Override] = ()
    mute: OneOrMore[Mute] = ()
    deadlines: OneOrMore[Deadline] = ()
    default_severity: Severity = "Medium"
    sla_minutes: Sla = Sla()
    routes: OneOrMore[Route] = ()
    digest_hour: int = Field(default=8, ge=0, le=23)
    check_seconds: PositiveInt = 30
    timeout_seconds: PositiveFloat = 10
    heartbeat_env: VariableName | None = None

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        names = [LOG_ROUTE, *(route.name for route in self.routes)]
        if len(set(names)) < len(names):
            raise ValueError(f"must give each route a name of its own, other than {LOG_ROUTE}")
        return self
