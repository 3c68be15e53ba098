"""Creates a demo folder, and keeps it up to date."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

from dq_platform.demo.clock import to_instant
from dq_platform.demo.formats import configuration
from dq_platform.demo.journal import STATE_FILE, Journal
from dq_platform.demo.scenario import Scenario, Source
from dq_platform.errors import UserError
from dq_platform.formats.files import DRAFT_PREFIX, write_atomically

LOCK_FILE = ".simulation.lock"
ALL_SOURCES = tuple(configuration.SOURCE_FOLDERS)


def create_demo(
    folder: Path,
    *,
    seed: int = 1,
    size: int = 1,
    days: int = 42,
    now: datetime | None = None,
    sources: Iterable[Source] = ALL_SOURCES,
) -> Path:
    """Writes a simulated estate that ends now, and returns its settings file. An existing demo is only advanced."""
    if size < 1 or days < 1:
        raise UserError(f"A demo needs a size and a number of days of at least 1, not {size} and {days}.")
    _refuse_other_content(folder)
    folder.mkdir(parents=True, exist_ok=True)
    instant = _instant(now)
    with _lock(folder):
        if not (folder / STATE_FILE).exists():
            Journal.begin(folder, Scenario(seed, size, days, instant, tuple(sources)))
        journal = Journal(folder)
        _set_up(folder, journal.scenario)
        journal.advance(instant)
    return folder / configuration.SETTINGS_FILE


def advance_demo(folder: Path, now: datetime | None = None) -> int:
    """Appends the records that have become due since the last call, and returns how many."""
    if not (folder / STATE_FILE).exists():
        raise UserError(f"{folder} holds no demo. Create one with `dq-platform demo`.")
    with _lock(folder):
        return Journal(folder).advance(_instant(now))


def _refuse_other_content(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UserError(f"{folder} is a file. Choose a new or empty folder for the demo.")
    is_used = any(not entry.name.startswith((".dagster", ".simulation.", DRAFT_PREFIX)) for entry in folder.iterdir())
    if is_used and not (folder / STATE_FILE).exists():
        raise UserError(f"{folder} is not empty and holds no demo. Choose a new or empty folder.")


def _set_up(folder: Path, scenario: Scenario) -> None:
    """Adds only what is missing, since users edit the settings and the rules."""
    for source in scenario.sources:
        (folder / configuration.SOURCE_FOLDERS[source]).mkdir(exist_ok=True)
    files = {configuration.REGISTRY_FILE: configuration.registry, configuration.SETTINGS_FILE: configuration.settings}
    for name, render in files.items():
        if not (folder / name).exists():
            write_atomically(folder / name, render(scenario).encode())


def _instant(now: datetime | None) -> int:
    return to_instant(now or datetime.now(UTC))


def _lock(folder: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # Slow to import, for it loads asyncio.

    return FileLock(folder / LOCK_FILE)
