"""Which scopes this process has written. A table that inherits them need not ask the warehouse what has changed."""

from collections.abc import Collection

# A first load has more, and is followed by whole builds.
MOST_SCOPES = 5_000


class WrittenScopes:
    def __init__(self) -> None:
        # For a table and the version before a write: the version after it, and the scopes that it may have changed.
        self._writes: dict[tuple[str, str], tuple[str, Collection[str | None]]] = {}

    def add(self, name: str, before: str, after: str, scopes: Collection[str | None]) -> None:
        if before != after and len(scopes) <= MOST_SCOPES:
            self._writes[name, before] = after, scopes

    def between(self, name: str, since: str, now: str) -> set[str] | None:
        """All scopes that have changed, and perhaps more. None unless each write in between is known."""
        found = set[str]()
        while since != now:
            if (name, since) not in self._writes:
                return None
            since, scopes = self._writes[name, since]
            found.update(scope for scope in scopes if scope is not None)
        return found
