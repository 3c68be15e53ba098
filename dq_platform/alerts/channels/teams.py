"""An Adaptive Card for a Teams Workflows webhook. Apprise's card has no buttons and holds 1,000 characters."""

import re
from typing import Any

from dq_platform.alerts.channels import web
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import Entry, View, fitted, view_of
from dq_platform.settings.alerts import Route

# Teams drops a message over 28 KB after the webhook has accepted it. The rest is room for what the workflow adds.
MOST_BYTES = 26_000
_STYLES = {"urgent": "attention", "warning": "warning", "good": "good", "calm": "emphasis"}


def send(url: str, route: Route, message: Message, timeout: float) -> None:
    web.post(url, fitted(view_of(message), _payload, most_bytes=MOST_BYTES, most_entries=40), timeout)


def _payload(view: View) -> dict[str, Any]:
    title = _paragraph(view.title, size="Medium", weight="Bolder")
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "msteams": {"width": "Full"},
        "body": [
            {"type": "Container", "style": _STYLES[view.tone], "bleed": True, "items": [title]},
            *map(_section, view.entries),
            *(_paragraph(note, isSubtle=True) for note in view.notes),
        ],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _section(entry: Entry) -> dict[str, Any]:
    facts = "  ·  ".join(f"{label}: {value}" for label, value in entry.facts.items())
    buttons = [{"type": "Action.OpenUrl", "title": label, "url": url} for label, url in entry.links.items()]
    parts = [
        entry.headline and _paragraph(entry.headline, weight="Bolder"),
        entry.detail and _paragraph(entry.detail),
        _paragraph(facts, isSubtle=True, size="Small"),
        buttons and {"type": "ActionSet", "actions": buttons},
    ]
    return {"type": "Container", "separator": True, "items": [part for part in parts if part]}


def _paragraph(text: str, **style: object) -> dict[str, Any]:
    """TextBlock and FactSet read Markdown. A TextRun reads only {{DATE()}} and {{TIME()}}, so those are split."""
    text = re.sub(r"\{\{(?=DATE|TIME)", "{ {", text)
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}
