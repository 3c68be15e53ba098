"""What people have edited since incidents were last tracked. An incident that an edit ends has not recovered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from dq_platform.alerts.incidents.incident import Incident
from dq_platform.formats.digests import digest
from dq_platform.settings.parameters import label_parameters, limit_parameters

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse


@dataclass(frozen=True)
class Edits:
    # The kinds whose limits or deadlines changed.
    limits: set[str]
    # Those, and the kinds whose labels, environments or own SQL did.
    kinds: set[str]
    has_registry: bool

    @classmethod
    def between(cls, before: Mapping[str, str], now: Mapping[str, str]) -> Self:
        """Takes two results of `digests`."""
        changed = [name.split(" ") for name, old in before.items() if now.get(name) != old]
        limits = {kind for what, kind in changed if what == "limits"}
        return cls(limits, {kind for what, kind in changed if what != "registry"}, ["registry", ""] in changed)

    def concern(self, incident: Incident) -> bool:
        return incident.kind in self.kinds or (self.has_registry and incident.rule_id is not None)


def digests(warehouse: Warehouse, registry: str | None) -> dict[str, str]:
    limits = limit_parameters(warehouse.settings.alerts)
    subjects = {**label_parameters(warehouse.settings), "environments": warehouse.parameters["environments"]}
    edited: dict[str, object] = {"registry ": registry}
    for kind in warehouse.catalog.kinds:
        tables = sorted({kind, *warehouse.catalog.needed_for([kind.name], through_state=False)}, key=lambda t: t.name)
        for what, parameters in (("limits", limits), ("subjects", subjects)):
            used = {
                name: value
                for table in tables
                for name, value in warehouse.catalog.arguments(table, parameters).items()
            }
            edited[f"{what} {kind.name}"] = sorted(used.items())
        edited[f"sql {kind.name}"] = [table.body for table in tables if table.is_custom]
    return {name: digest(value) for name, value in edited.items()}
