"""Puts the data, the page's code and the chart library into one HTML document."""

import base64
import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from dq_platform.errors import UserError
from dq_platform.publish.status.document import Document

_WEB = Path(__file__).with_name("web")
# They share one scope, and each may use those before it.
_SCRIPTS = (
    *(
        "data",
        "format",
        "dom",
        "place",
        "widgets",
        "picker",
        "problems",
        "chart",
        "measures",
        "rule_chart",
        "step_order",
        "timeline",
    ),
    *(f"views/{view}" for view in ("now", "tables", "freshness", "trends", "rules", "runs")),
    "app",
)
TIMES = re.compile(rb'(?<=<meta name="generated" )[^>]*')


def render(content: Mapping[str, Any], now: datetime, verdicts: Document) -> bytes:
    scripts = [*_chart_library(), own_code()["script"]]
    page = Template(own_code()["page"]).substitute(
        times=_times(now, verdicts),
        script_hashes=" ".join(map(_hash_source, scripts)),
        style=own_code()["style"],
        # Without a `<`, no text from a log can end the element that holds it.
        content=msgspec.json.encode(content).replace(b"<", rb"\u003c").decode(),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )
    return page.encode()


def restamped(page: bytes, now: datetime, verdicts: Document) -> bytes:
    return TIMES.sub(_times(now, verdicts).encode(), page, count=1)


@cache
def own_code() -> dict[str, str]:
    return {
        "page": _text(_WEB / "page.html"),
        "style": "\n".join(map(_text, sorted(_WEB.glob("styles/*.css")))),
        "script": "\n".join(['"use strict";', *(_text(_WEB / f"{name}.js") for name in _SCRIPTS)]),
    }


def _chart_library() -> list[str]:
    # Importing bokeh takes half a second, and only its JavaScript is needed.
    package = find_spec("bokeh")
    if not package or not package.origin:
        raise UserError("The cockpit needs the package bokeh. Install dq_platform again, with its dependencies.")
    folder = Path(package.origin).parent / "server/static/js"
    return [_text(folder / name) for name in ("bokeh.min.js", "bokeh-api.min.js")]


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _times(now: datetime, verdicts: Document) -> str:
    """Attributes that change in every cycle, and are therefore kept apart from the content."""
    times = {"content": now, "data-checked-at": verdicts.checked_at, "data-valid-until": verdicts.valid_until}
    return " ".join(f'{name}="{at.astimezone(UTC).isoformat(timespec="seconds")}"' for name, at in times.items() if at)


def _text(path: Path) -> str:
    return path.read_text("utf-8")
