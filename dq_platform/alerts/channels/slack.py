"""Blocks for a Slack incoming webhook. Apprise would hide Retry-After, and has no layout for several incidents."""

from html import escape
from typing import Any

from dq_platform.alerts.channels import web
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import Entry, View, fitted, view_of
from dq_platform.settings.alerts import Route

_EMOJI = {"urgent": "red_circle", "warning": "warning", "good": "white_check_mark", "calm": "memo"}


def send(url: str, route: Route, message: Message, timeout: float) -> None:
    # Slack takes 50 blocks, of which an entry needs two, and refuses messages that are long overall.
    web.post(url, fitted(view_of(message), _payload, most_bytes=12_000, most_entries=20), timeout)


def _payload(view: View) -> dict[str, Any]:
    title = [{"type": "emoji", "name": _EMOJI[view.tone]}, _text(f" {view.title}", bold=True)]
    return {
        # Shown in notifications, and the only field in which Slack looks for <!channel> and links.
        "text": escape(view.title, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [
            _block(title),
            *(block for entry in view.entries for block in ({"type": "divider"}, _section(entry))),
            *(_block([_text(note, italic=True)]) for note in view.notes),
        ],
    }


def _section(entry: Entry) -> dict[str, Any]:
    facts = "  ·  ".join(f"{label}: {value}" for label, value in entry.facts.items())
    links = [[{"type": "link", "url": url, "text": label}, _text("   ")] for label, url in entry.links.items()]
    return _block(
        [_text(entry.headline, bold=True)] if entry.headline else [],
        [_text(entry.detail)] if entry.detail else [],
        [_text(facts, italic=True)],
        [element for link in links for element in link],
    )


def _block(*lines: list[dict[str, Any]]) -> dict[str, Any]:
    """Rich text carries its styles apart from its texts, so Slack reads no markup in them."""
    sections = [{"type": "rich_text_section", "elements": line} for line in lines if line]
    return {"type": "rich_text", "elements": sections}


def _text(text: str, **style: bool) -> dict[str, Any]:
    return {"type": "text", "text": text} | ({"style": style} if style else {})
