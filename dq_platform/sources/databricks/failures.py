"""Why a workspace gave no rows. Its own words can quote rows, and differ between runs, so only its codes are kept."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import requests

from dq_platform.connections.databricks import WorkspaceError
from dq_platform.errors import SettingsError, SourceError
from dq_platform.settings.places import Workspace
from dq_platform.sources.health import Reading

PROBE_TRIES = 2
PROBE_SECONDS = 5


class Outage(SourceError):
    """Nothing can be read from the workspace."""


class Refusal(SourceError):
    """One table or pipeline cannot be read."""


class Forbidden(Refusal):
    pass


class Missing(Refusal):
    pass


class TooMuchData(Refusal):
    pass


_REFUSALS = (
    ("too much data|^TRUNCATED", TooMuchData, "holds too much data for one query"),
    ("INSUFFICIENT_P|PERMISSION_?DENIED|UNAUTHORIZED", Forbidden, "is forbidden"),
    ("NOT_?FOUND|NO_SUCH_|DOES_?NOT_?EXIST|EVENT_LOG_UNAVAILABLE", Missing, "does not exist"),
)


@contextmanager
def asking_for(subject: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise Outage(str(error)) from None
    except WorkspaceError as error:
        if error.code in ("UNREACHABLE", "UNAUTHENTICATED"):
            raise Outage(str(error)) from None
        for pattern, refusal, why in _REFUSALS:
            if re.search(pattern, f"{error.code} {error}", re.IGNORECASE):
                raise refusal(f"{subject} {why}.") from None
        raise Refusal(f"{subject} cannot be read: {error.code}.") from None


@contextmanager
def querying(subject: str, workspace: Workspace) -> Iterator[None]:
    with asking_for(subject):
        try:
            yield
        except WorkspaceError as error:
            # An HTTP error is about the warehouse, since a statement that fails is an HTTP 200.
            if str(error).startswith(f"{workspace.host} answered"):
                raise Outage(f"The SQL warehouse {workspace.warehouse_id} takes no statement: {error.code}.") from None
            raise


def unless_down(
    outages: dict[Workspace, str | None], workspace: Workspace, location: str, read: Callable[[], list[Reading]]
) -> list[Reading]:
    """An outage is found out once in a load, and then holds for all its tables."""
    try:
        if workspace not in outages:
            probe(workspace)
        if not outages.setdefault(workspace, None):
            return read()
    except Outage as outage:
        outages[workspace] = str(outage)
    return [Reading(location, "Down", outages[workspace])]


def probe(workspace: Workspace) -> None:
    """The SDK would keep trying a dead host for a minute. Any answer will do, so no credentials are sent."""
    for _ in range(PROBE_TRIES):
        with suppress(requests.RequestException):
            requests.head(workspace.host, timeout=PROBE_SECONDS, auth=lambda request: request)
            return
    raise Outage(f"{workspace.host} does not answer.")
