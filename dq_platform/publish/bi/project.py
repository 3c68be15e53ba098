"""Writes the generated files. A part that someone has edited is left alone, whole."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Literal

import msgspec

from dq_platform.publish.bi.origin import Origin
from dq_platform.publish.bi.powerbi.report import report_files
from dq_platform.publish.bi.powerbi.tmdl import model_files
from dq_platform.publish.bi.qlik import load_script
from dq_platform.publish.bi.star import Star
from dq_platform.publish.bi.targets import LocalTarget

# What each part was when it was written.
DIGESTS = ".dq_platform.json"
# Power BI Desktop leaves its cache and local settings in a project that it merely opens. Finder and Explorer do too.
_NO_EDITS = {".pbi", ".DS_Store", "Thumbs.db", "desktop.ini"}

Outcome = Literal["written", "unchanged", "kept"]


def project_files(star: Star, origin: Origin) -> dict[str, str]:
    return model_files(star, origin) | report_files() | {"DQ.qvs": load_script(star, origin)}


def write_project(out: Path, files: Mapping[str, str]) -> dict[str, Outcome]:
    """Returns what became of each part, which is a file or folder directly in `out`."""
    target = LocalTarget(out)
    digests: dict[str, str] = {}
    if target.has(DIGESTS):
        # A damaged record counts as empty: no part is taken for unedited.
        with suppress(msgspec.DecodeError):
            digests = msgspec.json.decode(target.read(DIGESTS), type=dict[str, str])
    outcomes: dict[str, Outcome] = {}
    for part, names in groupby(sorted(files), lambda name: name.partition("/")[0]):
        new = {name: _encoded(name, files[name]) for name in names}
        found = {name: target.read(name) for name in _files_of(out, part)}
        if _digest(found) == _digest(new):
            outcomes[part] = "unchanged"
        elif found and _digest(found) != digests.get(part):
            outcomes[part] = "kept"
            continue
        else:
            outcomes[part] = "written"
            for name, content in new.items():
                target.put(name, content)
            for name in found.keys() - new.keys():
                (out / name).unlink()
        digests[part] = _digest(new)
        target.put(DIGESTS, json.dumps(digests, indent=2, sort_keys=True).encode())
    return outcomes


def _encoded(name: str, text: str) -> bytes:
    # Qlik on Windows reads a file without a byte order mark as ANSI. Power BI wants none.
    return text.encode("utf-8-sig" if name.endswith(".qvs") and not text.isascii() else "utf-8")


def _files_of(out: Path, part: str) -> list[str]:
    paths = (path.relative_to(out) for path in (out / part, *(out / part).rglob("*")) if path.is_file())
    return [path.as_posix() for path in paths if _NO_EDITS.isdisjoint(path.parts)]


def _digest(files: Mapping[str, bytes]) -> str:
    # Git may change the line ends on checkout.
    material = sorted((name, content.replace(b"\r\n", b"\n")) for name, content in files.items())
    return hashlib.sha256(repr(material).encode()).hexdigest()
