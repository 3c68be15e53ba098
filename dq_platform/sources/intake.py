"""What the loads of one cycle share. Light to import, since Dagster's definitions need it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from dq_platform.settings.places import Workspace


@dataclass(frozen=True)
class Reread:
    """A load ignores its read positions, and skips the rows that are stored already.

    The stored positions stay until new ones replace them, so a load that is interrupted loses nothing.
    """

    # A time with a zone. None reads all that the source has.
    since: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Intake:
    progress: Callable[[str], None] = lambda _: None
    # Without it, a live source is asked only for recent hours.
    sweep: bool = True
    reread: Reread | None = None
    began: datetime = field(default_factory=lambda: datetime.now(UTC))
    # The workspaces that have been tried, and what was wrong with each.
    outages: dict[Workspace, str | None] = field(default_factory=dict)
