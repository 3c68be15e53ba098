"""The Power Query (M) that loads each table, and the parameters that say from where."""

from dq_platform.catalog.header import Column
from dq_platform.publish.bi.origin import DataFiles, Origin
from dq_platform.publish.bi.star import Sort, sort_of
from dq_platform.settings.places import Folder, SqlWarehouse

_TYPES: dict[Sort, str] = {
    "text": "type text",
    "whole": "Int64.Type",
    "number": "type number",
    "flag": "type logical",
    "date": "type date",
    "moment": "type datetime",
}


def parameters(origin: Origin) -> dict[str, str]:
    """Each parameter's name and expression."""
    if isinstance(origin, DataFiles):
        values = {"DataFolder": origin.address}
    else:
        values = {
            "DatabricksHost": origin.host,
            "DatabricksHttpPath": origin.http_path,
            "DatabricksCatalog": origin.catalog,
            "DatabricksSchema": origin.schema,
        }
    meta = 'meta [IsParameterQuery = true, Type = "Text", IsParameterQueryRequired = true]'
    return {name: f"{_text(value)} {meta}" for name, value in values.items()}


def table_query(table_name: str, columns: list[Column], origin: Origin) -> str:
    steps = _from_warehouse(table_name) if isinstance(origin, SqlWarehouse) else _from_file(table_name, origin)
    names = ", ".join(_text(column.name) for column in columns)
    types = ", ".join(f"{{{_text(column.name)}, {_TYPES[sort_of(column)]}}}" for column in columns)
    steps["Chosen"] = f"Table.SelectColumns(Rows, {{{names}}})"
    # The files have a decimal point whatever the reader's locale. On a warehouse, a culture could stop query folding.
    culture = ', "en-US"' if isinstance(origin, DataFiles) else ""
    steps["Typed"] = f"Table.TransformColumnTypes(Chosen, {{{types}}}{culture})"
    return "let\n" + ",\n".join(f"    {name} = {step}" for name, step in steps.items()) + "\nin\n    Typed"


def _from_warehouse(table_name: str) -> dict[str, str]:
    return {
        "Source": "Databricks.Catalogs(DatabricksHost, DatabricksHttpPath, [Catalog = null, Database = null])",
        # The connector calls a catalog a database.
        "InCatalog": 'Source{[Name = DatabricksCatalog, Kind = "Database"]}[Data]',
        "InSchema": 'InCatalog{[Name = DatabricksSchema, Kind = "Schema"]}[Data]',
        "Rows": f'InSchema{{[Name = {_text(table_name)}, Kind = "Table"]}}[Data]',
    }


def _from_file(table_name: str, files: DataFiles) -> dict[str, str]:
    # The folder is the source, so that a scheduled refresh needs one sign-in and not one for each file.
    listing = "Folder.Contents" if isinstance(files.place, Folder) else "AzureStorage.DataLake"
    steps = {
        "Files": f"{listing}(DataFolder)",
        "Source": f"Files{{[Name = {_text(files.name_of(table_name))}]}}[Content]",
    }
    if files.format == "parquet":
        return steps | {"Rows": "Parquet.Document(Source)"}
    return steps | {
        "Lines": 'Csv.Document(Source, [Delimiter = ",", Encoding = 65001, QuoteStyle = QuoteStyle.Csv])',
        "Named": "Table.PromoteHeaders(Lines)",
        "Rows": 'Table.ReplaceValue(Named, "", null, Replacer.ReplaceValue, Table.ColumnNames(Named))',
    }


def _text(value: str) -> str:
    return '"' + value.replace('"', '""').replace("#(", "#(#)(").replace("\n", "#(lf)") + '"'
