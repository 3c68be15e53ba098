"""A message as plain text."""

from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import Entry, View, view_of


def as_text(message: Message) -> str:
    """Line breaks are its only control characters, and all of them are the layout's."""
    view = view_of(message)
    return f"{view.title}\n\n{body_text(view)}".rstrip()


def body_text(view: View) -> str:
    return "\n\n".join([*map(_paragraph, view.entries), *view.notes])


def _paragraph(entry: Entry) -> str:
    labelled = [f"  {label}: {value}" for label, value in (*entry.facts.items(), *entry.links.items())]
    return "\n".join(filter(None, [entry.headline, entry.detail, *labelled]))
