"""Where the generated models read their data."""

from dataclasses import dataclass
from pathlib import Path

from dq_platform.errors import UserError
from dq_platform.settings import Settings
from dq_platform.settings.bi import AzureFolder, DataFormat
from dq_platform.settings.places import Folder, SqlWarehouse


@dataclass(frozen=True)
class DataFiles:
    place: Folder | AzureFolder
    format: DataFormat

    def name_of(self, table_name: str) -> str:
        return f"{table_name}.{self.format}"

    @property
    def address(self) -> str:
        if isinstance(self.place, Folder):
            return str(self.place.path)
        # Power BI's connector wants an account by its ADLS name.
        account = self.place.account_url.replace(".blob.core.", ".dfs.core.")
        return f"{account}/{self.place.container}/{self.place.name_of('')}".rstrip("/")


Origin = DataFiles | SqlWarehouse


def origin_for(settings: Settings, out: Path, wanted: DataFormat | None) -> Origin:
    """The files that the asset keeps current, else the SQL warehouse, else files beside the models."""
    bi, sql_warehouse = settings.bi, settings.warehouse.sql_warehouse
    if bi.data:
        if wanted not in (None, bi.format):
            raise UserError(f"The data in bi.data is kept current as {bi.format}. Set bi.format to change that.")
        return DataFiles(bi.data, bi.format)
    if sql_warehouse and not wanted:
        return sql_warehouse
    return DataFiles(Folder(path=out.absolute() / "data"), wanted or bi.format)
