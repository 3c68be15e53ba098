"""A message as people read it. Its texts are free of control characters and of bounded size, but not escaped."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

import msgspec

from dq_platform.alerts.channels.message import Item, Message

Tone = Literal["urgent", "warning", "good", "calm"]

MOST_FACTS = 13
MOST_LINKS = 3
# Controls, marks that reorder the text around them, and halves of a surrogate pair.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Entry:
    headline: str
    detail: str
    facts: dict[str, str]
    links: dict[str, str]


@dataclass(frozen=True)
class View:
    title: str
    tone: Tone
    entries: list[Entry]
    # The lines below the entries.
    notes: list[str]
    # How many problems have no entry.
    left_out: int = 0


def view_of(message: Message) -> View:
    entries = [_entry(item, ZoneInfo(message.time_zone)) for item in message.items]
    title, footer = _line(message.title, 400) or "Data quality alert", _line(message.footer, 400)
    if len(entries) == 1 and entries[0].headline in title:
        entries = [replace(entries[0], headline="")]
    return View(title, _tone(message), entries, [footer] if footer else [], message.more_count)


def fitted[Payload](view: View, render: Callable[[View], Payload], *, most_bytes: int, most_entries: int) -> Payload:
    """Renders as many of the first entries as fit, and at least one, with a note on the rest."""
    count = min(len(view.entries), most_entries)
    while True:
        payload = render(shortened(view, count))
        if count <= 1 or len(msgspec.json.encode(payload)) <= most_bytes:
            return payload
        count -= 1


def shortened(view: View, count: int) -> View:
    """Its first entries, with a note on all that is left out."""
    left_out = view.left_out + len(view.entries[count:])
    note = [f"{left_out:,} more not shown here. The table dq_incidents has them all."] if left_out else []
    return replace(view, entries=view.entries[:count], notes=note + view.notes, left_out=0)


def as_text(message: Message) -> str:
    """Line breaks are its only control characters, and all of them are the layout's."""
    view = shortened(view_of(message), len(message.items))
    return f"{view.title}\n\n{body_text(view)}".rstrip()


def body_text(view: View) -> str:
    return "\n\n".join([*map(_paragraph, view.entries), *view.notes])


def _paragraph(entry: Entry) -> str:
    labelled = [f"  {label}: {value}" for label, value in (*entry.facts.items(), *entry.links.items())]
    return "\n".join(filter(None, [entry.headline, entry.detail, *labelled]))


def _entry(item: Item, zone: ZoneInfo) -> Entry:
    own = {
        "Severity": item.severity,
        "Status": item.status,
        "Since": f"{item.since.astimezone(zone):%Y-%m-%d %H:%M %Z}",
        "Owner": item.owner or "nobody yet",
        "Data product": item.data_product,
        "Environment": item.environment,
        "Run": item.run_id,
        "Incident": item.incident_id,
    }
    labelled = [*own.items(), *(fact for fact in item.facts.items() if fact[0] not in own)]
    facts = [(_line(label, 40), text) for label, value in labelled if (text := _line(value or "", 300))]
    links = [(_line(label, 40) or "Open", url) for label, link in item.links.items() if (url := _web_address(link))]
    return Entry(
        _line(item.headline, 300), _line(item.detail, 1500), dict(facts[:MOST_FACTS]), dict(links[:MOST_LINKS])
    )


def _tone(message: Message) -> Tone:
    if message.event == "closed":
        is_fixed = all(item.closed_as in ("Recovered", "Fixed", None) for item in message.items)
        return "good" if is_fixed and all(item.status != "Muted" for item in message.items) else "calm"
    if message.event == "digest":
        return "calm"
    if message.event in ("passed", "affected"):
        return "warning"
    is_severe = any(item.severity in ("High", "Critical") for item in message.items)
    return "urgent" if is_severe or message.event == "escalated" else "warning"


def _line(text: str, most_bytes: int) -> str:
    encoded = " ".join(_UNPRINTABLE.sub(" ", text).split()).encode()
    return encoded.decode() if len(encoded) <= most_bytes else encoded[: most_bytes - 3].decode(errors="ignore") + "..."


def _web_address(link: str) -> str | None:
    """A link that is too long is dropped, since a part of it leads nowhere."""
    url = quote(link, safe="%/:?#[]@!$&()*+,;=", errors="replace")
    return url if re.match("(?i)https?://[^/?#]", url) and len(url) <= 2000 else None
