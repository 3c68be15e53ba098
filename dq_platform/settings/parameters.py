"""The values that settings give the `:named` parameters in sql/."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import get_args

from dq_platform.formats.globs import like_pattern
from dq_platform.settings.alerts import Alerts, Deadline, Mute, Subjects, Weekday
from dq_platform.settings.model import EstateEntry, Label, Match, Settings

Value = str | int | float | bool | datetime
Parameters = Mapping[str, Value]


def sql_parameters(settings: Settings) -> dict[str, Value]:
    estate = [entry for entry in settings.estate if not entry.match.is_for_tables]
    tables = [entry for entry in settings.estate if entry.match.is_for_tables]
    parameters: dict[str, Value] = {
        "time_zone": settings.time_zone,
        "currency": settings.currency.upper(),
        "include_debug_runs": settings.include_debug_runs,
        "only_error_codes": settings.error_texts == "codes",
        "exclude_development": settings.bi.exclude_development,
        "development_environments": ", ".join(settings.bi.development_environments).lower(),
        "workspace_urls": json.dumps(settings.workspace_urls),
        # A use case for a name beats an inherited one. One for a whole factory or workspace does not.
        "use_cases_by_name": _mappings((entry for entry in estate if entry.match.name != "*"), "use_case"),
        "use_cases_by_place": _mappings((entry for entry in estate if entry.match.name == "*"), "use_case"),
        "environments": _mappings(estate, "environment"),
        "data_products": _mappings(estate, "data_product"),
        "owners": _mappings(estate, "owner"),
        "severities": _mappings(estate, "severity"),
        "table_data_products": _mappings(tables, "data_product"),
        "table_owners": _mappings(tables, "owner"),
        "table_severities": _mappings(tables, "severity"),
    }
    return parameters | _alert_parameters(settings.alerts, tables) | label_parameters(settings)


def label_parameters(settings: Settings) -> dict[str, Value]:
    parameters: dict[str, Value] = {}
    for name, label in settings.labels:
        parameters |= {
            f"{name}_is_unset": label == Label(),
            f"{name}_key": label.key or name,
            f"{name}_position": label.annotation_position or 0,
            f"{name}_parameter": label.parameter,
            f"{name}_user_property": label.user_property,
        }
    return parameters


def used_in(sql: str, parameters: Parameters) -> Parameters:
    names = set(re.findall(r":(\w+)", sql))
    return {name: value for name, value in parameters.items() if name in names}


def limit_parameters(alerts: Alerts) -> dict[str, Value]:
    """Those that decide what is a finding."""
    parameters: dict[str, Value] = {"deadlines": json.dumps([_deadline(deadline) for deadline in alerts.deadlines])}
    for name, usual in alerts.limits:
        overrides = ((one.match, getattr(one, name)) for one in alerts.overrides if name in one.model_fields_set)
        parameters |= {name: usual, f"{name}_overrides": _entries(overrides)}
    return parameters


def _alert_parameters(alerts: Alerts, tables: Iterable[EstateEntry]) -> dict[str, Value]:
    selectors: list[tuple[Subjects, str]] = [(mute, f"The mute {_in_words(mute)}") for mute in alerts.mute]
    for match in (override.match for override in alerts.overrides):
        selectors.append(
            (Mute.model_construct(match.model_fields_set, **dict(match)), f"The override for {_in_words(match)}")
        )
    for due in alerts.deadlines:
        like = Mute.model_construct(data_product=due.use_case, dataset=due.name, environment=due.environment)
        like = like.model_copy(update={"table": due.table}) if due.table else like
        selectors.append((like, f"The deadline {_deadline(due)['subject']}"))
    for table in (entry.match.table for entry in tables):
        selectors.append((Mute.model_construct(table=table), f"The estate entry for the table {table}"))
    return limit_parameters(alerts) | {
        "mutes": _entries((mute, "muted") for mute in alerts.mute),
        "selectors": _entries(selectors),
        "default_severity": alerts.default_severity,
        "sla_minutes": alerts.sla_minutes.model_dump_json(),
    }


def _in_words(subjects: Subjects) -> str:
    return "{" + ", ".join(f"{name}: {glob}" for name, glob in subjects if name in subjects.model_fields_set) + "}"


def _deadline(deadline: Deadline) -> dict[str, object]:
    table = deadline.table
    what = " ".join(
        part for part in (deadline.use_case, deadline.name, f"table {table}" if table else "*") if part != "*"
    )
    return {
        "subject": f"{what}, due by {deadline.by:%H:%M}",
        "use_case": like_pattern(deadline.use_case),
        "name": like_pattern(deadline.name),
        "environment": like_pattern(deadline.environment),
        # It is matched with a dot and the name, and so on whole trailing name parts.
        "tables": table and like_pattern(f"*.{table}"),
        "is_one_table": table and not re.search(r"[*?]", table),
        "minute": 60 * deadline.by.hour + deadline.by.minute,
        "weekdays": [get_args(Weekday).index(day) for day in deadline.days],
        "hours": deadline.within_hours,
    }


def _mappings(entries: Iterable[EstateEntry], attribute: str) -> str:
    return _entries((entry.match, value) for entry in entries if (value := getattr(entry, attribute)))


def _entries(values: Iterable[tuple[Match | Subjects, object]]) -> str:
    """The first argument of sql/functions/mapped.sql."""
    return json.dumps(
        [{"pattern": pattern, "value": str(value)} for match, value in values for pattern in _patterns(match)]
    )


def _spellings(table: str) -> list[str]:
    """A table is matched on whole trailing name parts, so `orders` matches `main.sales.orders`."""
    return [table] if table.startswith("*") else [table, f"*.{table}"]


def _patterns(match: Match | Subjects) -> list[str]:
    """The subject of a finding about a run begins with its pipeline, as in `pl_load in prod, table orders`."""
    globs = dict(match)
    if isinstance(match, Match):
        table = globs.pop("table")
        names = _spellings(table) if match.is_for_tables else [match.name]
        return ["\t".join(map(like_pattern, (globs | {"name": name}).values())) for name in names]
    name, table = match.dataset, match.table
    names = [name] if name.endswith("*") else [name, f"{name} in *", f"{name}, *"]
    # A `table` that is given matches no finding that has none.
    tables = _spellings("?*" if table == "*" else table) if "table" in match.model_fields_set else [table]
    return ["\t".join(map(like_pattern, (globs | {"dataset": a, "table": b}).values())) for a in names for b in tables]
