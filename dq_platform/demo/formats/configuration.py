"""The two files that a team writes itself: the settings and the rule registry."""

import csv
import io
from collections.abc import Iterator

from dq_platform.demo.clock import DAY, iso_date
from dq_platform.demo.estate import PRODUCTION, UseCase, use_cases
from dq_platform.demo.formats import adf_logs, event_logs, system_tables
from dq_platform.demo.scenario import Scenario, Source

SETTINGS_FILE = "dq_platform.yaml"
REGISTRY_FILE = "rules.csv"
SOURCE_FOLDERS: dict[Source, str] = {
    "adf_logs": adf_logs.FOLDER,
    "system_tables": system_tables.FOLDER,
    "event_logs": event_logs.FOLDER,
}


def settings(scenario: Scenario) -> str:
    sources = "".join(f"  {source}: {{path: {SOURCE_FOLDERS[source]}}}\n" for source in scenario.sources)
    registry = f"registry: {REGISTRY_FILE}\n" if "event_logs" in scenario.sources else ""
    owners = "".join(
        f"  - {{match: {{use_case: {one.name}}}, owner: {one.owner}, data_product: {one.product}}}\n"
        for one in use_cases(1)
        if one.environment == PRODUCTION
    )
    environments = "".join(
        f"  - {{match: {{factory: {one.factory}}}, environment: {one.environment}, severity: Low}}\n"
        for one in use_cases(1)
        if one.environment != PRODUCTION
    )
    return (
        "# Everything in this folder is simulated: the company, its pipelines and their data.\n"
        "simulated: true\n"
        "warehouse: {engine: embedded, path: lake}\n"
        f"sources:\n{sources}{registry}"
        f"estate:\n{owners}{environments}  - {{match: {{}}, environment: {PRODUCTION}}}\n"
    )


def registry(scenario: Scenario) -> str:
    revised_on = iso_date(scenario.created_at - 14 * DAY)
    rows = [row for use_case in use_cases(scenario.size) for row in _registry_rows(use_case, revised_on)]
    text = io.StringIO()
    writer = csv.DictWriter(text, fieldnames=rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _registry_rows(use_case: UseCase, revised_on: str) -> Iterator[dict[str, str]]:
    for dataset in use_case.datasets:
        for rule in dataset.rules:
            if rule.rule_id is None:
                continue
            row = {
                "rule_id": rule.rule_id + use_case.suffix,
                "platform": "Databricks",
                "pipeline_name": use_case.lakeflow_name,
                "dataset": use_case.qualify(dataset.name),
                "expectation_name": rule.name,
                "action": rule.action,
                "data_product": use_case.product,
                "owner": use_case.owner,
                "severity": rule.severity,
                "threshold": rule.first_threshold or rule.threshold,
                "rule_version": "1",
                "column_name": rule.column,
                "predicate": rule.predicate,
                "valid_from": "",
            }
            yield row
            if rule.first_threshold:
                yield row | {"threshold": rule.threshold, "rule_version": "2", "valid_from": revised_on}
