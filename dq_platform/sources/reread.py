"""The request to read a source again."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Reread:
    """A load ignores its read positions, and skips the rows that are stored already.

    The stored positions stay until new ones replace them, so a load that is interrupted loses nothing.
    """

    # A time with a zone. None reads all that the source has.
    since: datetime | None = None
