"""Finds and reads the settings file, and words each mistake in it as one sentence."""

import difflib
import os
import re
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dq_platform.errors import SettingsError
from dq_platform.formats.decoding import decoded
from dq_platform.settings.document import Mistake, read_document
from dq_platform.settings.fields import Section
from dq_platform.settings.model import Settings

CONFIG_VARIABLE = "DQ_PLATFORM_CONFIG"
DEFAULT_NAME = "dq_platform.yaml"
MAX_FILE_MB = 1


def find_settings(given: Path | None = None) -> Path:
    """The file that was asked for, else the one that the environment names, else the one in this folder."""
    return Path(given or os.environ.get(CONFIG_VARIABLE) or DEFAULT_NAME).absolute()


def load_settings(given: Path | None = None) -> Settings:
    path = find_settings(given)
    try:
        content = read_document(_text_of(path), _keys(Settings))
        return Settings.model_validate(content or {}, context={"folder": path.parent})
    except Mistake as mistake:
        raise SettingsError(f"{path.name}, line {mistake.line}, {mistake}.") from None
    except ValidationError as error:
        raise SettingsError(f"{path.name}: {_sentence(error.errors()[0])}") from None


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_MB * 2**20 + 1)
    except OSError as error:
        raise SettingsError(
            f"Cannot read the settings file {path} ({error.strerror}). Name it with --config or {CONFIG_VARIABLE}, "
            "or make one with `dq-platform init`."
        ) from None
    if len(content) > MAX_FILE_MB * 2**20:
        raise SettingsError(f"{path.name} is larger than {MAX_FILE_MB} MB.")
    if (text := decoded(content)) is None:
        raise SettingsError(f"{path.name} is not text: save it as UTF-8.")
    return text


def _sentence(error: ErrorDetails) -> str:
    # Tags in angle brackets tell the members of a union apart, and mean nothing to the user.
    parts = [part for part in error["loc"] if not re.fullmatch("<.+>", str(part))] or error["loc"]
    # A single value is read as a list of one, so the index 0 is left out.
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts if part != 0).lstrip(".")
    match error["type"]:
        case "extra_forbidden":
            likely = difflib.get_close_matches(str(parts[-1]).lower(), _keys(Settings) - {str(parts[-1])}, n=1)
            return f"{key} is not a setting" + (f"; did you mean {likely[0]}?" if likely else ".")
        case "missing":
            return f"{key} is missing."
        case "model_type" | "dict_type":
            return f"{key or 'the file'} must hold keys and values, such as {{path: logs}}."
        case _:
            return f"{key} {error['msg'].removeprefix('Value error, ').removeprefix('Input ')}."


def _keys(annotation: Any) -> set[str]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        fields = annotation.model_fields
        names = {field.alias or name for name, field in fields.items()}
        return names.union(*(_keys(field.annotation) for field in fields.values()))
    return set[str]().union(*map(_keys, get_args(annotation)))
