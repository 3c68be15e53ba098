"""A registry file -> grids of cells. Each format's library loads on first use."""

from pathlib import Path

from dq_platform.rules.registry import limits
from dq_platform.rules.registry.grid import Fault, Grid


def read_grids(content: bytes, suffix: str) -> list[Grid]:
    """One grid for a table. In YAML each rule has its own keys, and so its own grid."""
    match suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            from dq_platform.rules.registry.formats.csv_file import read_csv

            return [read_csv(content)]
        case ".xlsx" | ".xlsm":
            from dq_platform.rules.registry.formats.xlsx_file import read_xlsx

            return [read_xlsx(content)]
        case ".yaml" | ".yml":
            from dq_platform.rules.registry.formats.yaml_file import read_yaml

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
