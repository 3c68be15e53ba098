"""The resources that a Dagster project has passed in. During a run, they sign in to their own addresses."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel

from dq_platform.errors import SettingsError
from dq_platform.settings import Settings
from dq_platform.settings.places import StorageAccount, Workspace

# Not a context variable, since the threads of a run must see it too.
_resources: dict[Workspace | StorageAccount, Any] = {}


def supplied_for(place: Workspace | StorageAccount) -> Any:
    return _resources.get(place)


@contextmanager
def supplying(settings: Settings, databricks: Any, blob_storage: Any) -> Iterator[None]:
    places, found = list(_parts(settings)), dict[Any, Any]()
    if databricks:
        workspaces = {place: place.host for place in places if isinstance(place, Workspace)}
        found |= dict.fromkeys(_matching(workspaces, databricks.host, "databricks"), databricks)
    if blob_storage:
        accounts = {p: p.account_url for p in places if isinstance(p, StorageAccount)}
        found |= dict.fromkeys(_matching(accounts, blob_storage.account_url, "blob_storage"), blob_storage)
    # A gate may supply its own within a run that has others.
    before = dict(_resources)
    _resources.update(found)
    try:
        yield
    finally:
        _resources.clear()
        _resources.update(before)


def _matching(addresses: dict[Any, str], url: str | None, argument: str) -> list[Any]:
    if matching := [place for place, address in addresses.items() if _plain(address) == _plain(url or "")]:
        return matching
    raise SettingsError(
        f"The resource that was passed as {argument} is for {_plain(url or '') or 'no address'}, "
        f"which is not among those in the settings ({', '.join(sorted(set(addresses.values()))) or 'none'})."
    )


def _plain(url: str) -> str:
    """A query may hold a signature. An ADLS account has two names."""
    return url.partition("?")[0].lower().removeprefix("https://").rstrip("/").replace(".dfs.core.", ".blob.core.")


def _parts(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, BaseModel):
        value = tuple(vars(value).values())
    if isinstance(value, tuple):
        for part in value:
            yield from _parts(part)
