"""A message as every channel gets it. All of its texts are plain: a channel must keep them so."""

from datetime import datetime
from typing import Literal

import msgspec

Event = Literal["opened", "affected", "passed", "summary", "escalated", "reminder", "closed", "digest"]


# A message about more problems than this is one page.
MOST_PAGES = 10


class Mention(msgspec.Struct, frozen=True, kw_only=True):
    """An incident that a message names without telling of it in full."""

    incident_id: str
    status: str
    headline: str
    owner: str | None = None


class Item(msgspec.Struct, frozen=True, kw_only=True):
    """What a message says about one problem."""

    incident_id: str
    kind: str
    severity: str
    status: str
    # Why it ended, once it has.
    closed_as: str | None = None
    # What happened, such as "Warning rate is rising: DQ-102 on main.crm.customers".
    headline: str
    detail: str
    since: datetime
    owner: str | None = None
    data_product: str | None = None
    environment: str | None = None
    run_id: str | None = None
    # More to know, by label, such as the affected datasets.
    facts: dict[str, str] = {}
    # Where to look: an http(s) address by label.
    links: dict[str, str] = {}
    # The first of them.
    consequences: list[Mention] = []


class Message(msgspec.Struct, frozen=True, kw_only=True):
    # The same on every try, so that a receiver can drop a repeat.
    id: str
    event: Event
    title: str
    # The most severe first.
    items: list[Item]
    # What to do next, such as the command that acknowledges.
    footer: str = ""
    # The zone in which people read `since`.
    time_zone: str = "UTC"
    # The first of the problems that have no item, and the number of all of those.
    more: list[Mention] = []
    more_count: int = 0
    # The pages that a closing ends, each by the id of its incident or bulk message. Release 0.1 gave none.
    ends: list[str] | None = None

    @property
    def is_bulk(self) -> bool:
        return len(self.items) + self.more_count > MOST_PAGES
