"""Visuals, and the fields that they show, in PBIR's JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal

from dq_platform.publish.bi.measures import MEASURES
from dq_platform.publish.bi.powerbi.documents import document

Json = dict[str, Any]


@dataclass(frozen=True)
class Field:
    sort: Literal["Column", "Measure"]
    table: str
    name: str
    label: str

    @property
    def reference(self) -> Json:
        return {self.sort: {"Expression": {"SourceRef": {"Entity": self.table}}, "Property": self.name}}

    @property
    def projection(self) -> Json:
        names = {"queryRef": f"{self.table}.{self.name}", "nativeQueryRef": self.name, "displayName": self.label}
        return {"field": self.reference, **names}


def column(table: str, name: str, label: str) -> Field:
    return Field("Column", table, name, label)


def measure(name: str) -> Field:
    [fact] = [known.fact for known in MEASURES if known.name == name]
    return Field("Measure", fact, name, name)


@dataclass(frozen=True)
class Visual:
    name: str
    type: str
    roles: dict[str, list[Field]]
    title: str = ""
    order: tuple[Field, Literal["Ascending", "Descending"]] | None = None
    objects: Json = field(default_factory=dict)

    def placed(self, position: dict[str, int]) -> str:
        roles = {role: {"projections": [one.projection for one in fields]} for role, fields in self.roles.items()}
        query: Json = {"queryState": roles}
        if self.order:
            query["sortDefinition"] = {"sort": [{"field": self.order[0].reference, "direction": self.order[1]}]}
        visual: Json = {"visualType": self.type, "query": query, "objects": self.objects}
        if self.title:
            visual["visualContainerObjects"] = {"title": properties(show="true", text=f"'{self.title}'")}
        return document(
            "item/report/definition/visualContainer/2.0.0", name=self.name, position=position, visual=visual
        )


def card(name: str) -> Visual:
    return Visual(name.lower().replace(" ", "_"), "card", {"Values": [measure(name)]})


def slicer(by: Field, mode: str = "Dropdown") -> Visual:
    return Visual(f"by_{by.name}", "slicer", {"Values": [by]}, objects={"data": properties(mode=f"'{mode}'")})


def properties(**literals: str) -> list[Json]:
    return [{"properties": {name: {"expr": {"Literal": {"Value": value}}} for name, value in literals.items()}}]
