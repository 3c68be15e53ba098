"""The semantic model in TMDL, whose structure is its indentation with tabs."""

from textwrap import indent

from dq_platform.catalog.header import Column
from dq_platform.catalog.table import Table
from dq_platform.publish.bi.measures import MEASURES, Measure
from dq_platform.publish.bi.origin import Origin
from dq_platform.publish.bi.powerbi.documents import MODEL, document
from dq_platform.publish.bi.powerbi.power_query import parameters, table_query
from dq_platform.publish.bi.star import Relationship, Sort, Star, sort_of

_TYPES: dict[Sort, str] = {
    "text": "string",
    "whole": "int64",
    "number": "double",
    "flag": "boolean",
    "date": "dateTime",
    "moment": "dateTime",
}
_FORMATS: dict[Sort, str] = {"whole": "0", "date": "yyyy-mm-dd", "moment": "yyyy-mm-dd hh:nn:ss"}
_COLUMN_PROPERTIES = {
    "failure_rate": "formatString: 0.00%",
    "threshold": "formatString: 0.00%",
    "run_url": "dataCategory: WebUrl",
    "weekday_name": "sortByColumn: weekday_number",
}
_FUNCTIONS = {"sum": "SUM", "average": "AVERAGE", "count": "COUNT", "distinct": "DISTINCTCOUNT"}


def model_files(star: Star, origin: Origin) -> dict[str, str]:
    model = [
        _block("model Model", "culture: en-US", "defaultPowerBIDataSourceVersion: powerBI_V3"),
        # Otherwise Power BI adds a hidden date table for each timestamp.
        "annotation __PBI_TimeIntelligenceEnabled = 0",
        "\n".join(f"ref table {table.name}" for table in star.modelled),
    ]
    definition = {
        "database": [_block("database", "compatibilityLevel: 1600")],
        "model": model,
        "expressions": [f"expression {name} = {value}" for name, value in parameters(origin).items()],
        "relationships": [_relationship(relationship) for relationship in star.relationships],
        **{f"tables/{table.name}": _table(star, table, origin) for table in star.modelled},
    }
    files = {f"{MODEL}/definition/{name}.tmdl": "\n\n".join(blocks) + "\n" for name, blocks in definition.items()}
    properties = document("item/semanticModel/definitionProperties/1.0.0", version="4.2", settings={})
    return files | {f"{MODEL}/definition.pbism": properties}


def dax(measure: Measure) -> str:
    function = _FUNCTIONS[measure.function]
    value = f"{function}({measure.fact}[{measure.column}])"
    if measure.over:
        divisor = f"{function}({measure.fact}[{measure.over}])" if isinstance(measure.over, str) else measure.over
        value = f"DIVIDE({value}, {divisor})"
    if measure.unknown_if:
        value = f"IF(ISEMPTY(FILTER({measure.fact}, {measure.fact}[{measure.unknown_if}])), {value})"
    if not measure.where:
        return value
    column, wanted = measure.where
    literal = f"{str(wanted).upper()}()" if isinstance(wanted, bool) else f'"{wanted}"'
    value = f"CALCULATE({value}, KEEPFILTERS({measure.fact}[{column}] = {literal}))"
    if measure.function in ("count", "distinct"):
        # None among some rows is 0. With no rows at all it stays blank.
        return f"IF(NOT ISEMPTY({measure.fact}), COALESCE({value}, 0))"
    return value


def _table(star: Star, table: Table, origin: Origin) -> list[str]:
    columns = star.columns(table)
    source = indent(table_query(table.name, columns, origin), "\t\t")
    members = [
        *(_measure(measure) for measure in MEASURES if measure.fact == table.name),
        *(_column(column, is_hidden=column.name in star.keys) for column in columns),
        _block(f"partition {table.name} = m", "mode: import", "source =", source),
    ]
    return [f"/// {table.description}\ntable {table.name}", *(indent(member, "\t") for member in members)]


def _measure(measure: Measure) -> str:
    head = f"/// {measure.description}\nmeasure '{measure.name}' = {dax(measure)}"
    return _block(head, f"formatString: {measure.format}")


def _column(column: Column, *, is_hidden: bool) -> str:
    sort = sort_of(column)
    return _block(
        f"/// {column.description}\ncolumn {column.name}",
        f"dataType: {_TYPES[sort]}",
        f"formatString: {_FORMATS[sort]}" if sort in _FORMATS else "",
        _COLUMN_PROPERTIES.get(column.name, ""),
        "isHidden" if is_hidden else "",
        # A sum or mean that is dragged together would add up rates and nested runtimes. The measures get them right.
        "summarizeBy: none",
        f"sourceColumn: {column.name}",
    )


def _relationship(relationship: Relationship) -> str:
    return _block(
        f"relationship {relationship.fact}_to_{relationship.dimension}",
        f"fromColumn: {relationship.fact}.{relationship.key}",
        f"toColumn: {relationship.dimension}.{relationship.key}",
    )


def _block(head: str, *properties: str) -> str:
    return "\n".join([head, *(indent(line, "\t") for line in properties if line)])
