"""A registry file -> grids of cells. openpyxl is slow to import, and loads on first use."""

from pathlib import Path

from dq_platform.rules.registry import limits
from dq_platform.rules.registry.formats.csv_file import grid_of, registry_csv
from dq_platform.rules.registry.formats.yaml_file import read_yaml
from dq_platform.rules.registry.grid import Fault, Grid, decode


def read_grids(content: bytes, suffix: str) -> list[Grid]:
    """One grid for a table. In YAML each rule has its own keys, and so its own grid."""
    match suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return [grid_of(registry_csv(decode(content)))]
        case ".xlsx" | ".xlsm":
            from dq_platform.rules.registry.formats.xlsx_file import read_xlsx

            return [read_xlsx(content)]
        case ".yaml" | ".yml":
            return read_yaml(content)
        case _:
            raise Fault("its name must end in .csv, .xlsx or .yaml; save it in one of these formats")


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Fault("it is not a file" if path.exists() else "the file does not exist")
        if path.stat().st_size > limits.MAX_FILE_MB * limits.MB:
            raise Fault(f"the file is larger than {limits.MAX_FILE_MB} MB")
        content = path.read_bytes()
    except OSError as error:
        raise Fault(error.strerror or str(error)) from None
    if not content.strip():
        raise Fault("the file is empty")
    return content
