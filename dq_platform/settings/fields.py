"""The building blocks of the settings model."""

import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

T = TypeVar("T")
_BLANKS = ("", "null", "Null", "NULL", "~", None)


class Section(BaseModel):
    """A part of the file. An unknown key is an error, since a misspelt one would silently do nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, given: Any) -> Any:
        # A key whose lines are all commented out is as good as absent.
        if isinstance(given, dict):
            return {key: cls._as_listed(key, value) for key, value in given.items() if value not in _BLANKS}
        return given

    @classmethod
    def _as_listed(cls, key: str, value: Any) -> Any:
        """One of a fixed list of words may be in any letter case."""
        annotation = cls.model_fields[key].annotation if key in cls.model_fields else None
        words = get_args(annotation) if get_origin(annotation) is Literal else ()
        return next((word for word in words if word.lower() == str(value).lower()), value)


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    if re.search(r"[\x00-\x1f\x85\u2028\u2029]", str(path)):
        raise ValueError("holds a control character: write a path with backslashes in single quotes")
    if re.match(r"\w{2,}:[/\\]", str(path)):
        raise ValueError("must be a path on this machine, not a URL")
    if PureWindowsPath(path).drive and not path.anchor:
        raise ValueError("names a Windows drive or share, which this machine does not have")
    try:
        path = Path(str(path).replace("\\", "/")).expanduser()
    except RuntimeError:
        raise ValueError("names the home of an unknown user") from None
    return Path((info.context or {}).get("folder", "."), path).absolute()


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError("must be a time zone such as Europe/Berlin") from None
    return name


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("must be the name of an environment variable, in capitals, and not the secret itself")
    return name


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s?#@]+", url):
        raise ValueError("must start with https://, and hold no query or password")
    return url.rstrip("/")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


LocalPath = Annotated[Path, AfterValidator(_beside_settings)]
TimeZone = Annotated[str, AfterValidator(_known_zone)]
VariableName = Annotated[str, AfterValidator(_variable_name)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
Severity = Annotated[Literal["Low", "Medium", "High", "Critical"], BeforeValidator(lambda word: str(word).capitalize())]
