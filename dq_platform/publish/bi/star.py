"""The star schema as the catalog declares it. A fact relates to each dimension whose key it has as a column."""

from dataclasses import dataclass
from typing import Literal

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.header import Column
from dq_platform.catalog.table import Table

GROUP = "bi"
# It repeats the expectation fact and its dimensions, and would double the size of a model.
FLAT_HISTORY = "bi_monitoring_history"

Sort = Literal["text", "whole", "number", "flag", "date", "moment"]
_SORTS: dict[str, Sort] = {
    "STRING": "text",
    "INT": "whole",
    "BIGINT": "whole",
    "DOUBLE": "number",
    # Power BI's own decimal has four places, which would round a rate or a cost away.
    "DECIMAL": "number",
    "BOOLEAN": "flag",
    "DATE": "date",
    "TIMESTAMP": "moment",
}


@dataclass(frozen=True)
class Relationship:
    fact: str
    dimension: str
    key: str


class Star:
    def __init__(self, catalog: Catalog) -> None:
        tables = [table for table in catalog.values() if table.group == GROUP]
        self.dimensions = [table for table in tables if table.name.startswith("bi_dim_")]
        self.facts = [table for table in tables if table not in self.dimensions and table.name != FLAT_HISTORY]
        self.modelled = [*self.dimensions, *self.facts]
        # Dimensions come first, so that a refresh during an export finds the member of each new fact.
        self.exported = [*self.modelled, catalog[FLAT_HISTORY]]
        self.relationships = [
            Relationship(fact.name, dimension.name, column.name)
            for fact in self.facts
            for dimension in self.dimensions
            for column in fact.columns
            if dimension.key == (column.name,)
        ]
        self.keys = {dimension.key[0] for dimension in self.dimensions}

    def columns(self, table: Table) -> list[Column]:
        """What a model loads. A dimension's keys to other dimensions stay out, since they would make loops."""
        foreign = self.keys - set(table.key) if table in self.dimensions else set()
        # The fact's rule-run key would be its largest column by far, and nothing in a model joins on it.
        unused = {"rule_run_key"} if table.name == "bi_fact_expectation" else set()
        return [column for column in table.columns if column.name not in foreign | unused]


def sort_of(column: Column) -> Sort:
    return _SORTS[column.type.partition("(")[0]]
