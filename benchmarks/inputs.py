"""Simulated estates with about a given number of records."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil
from pathlib import Path

from dq_platform.demo import advance_demo, create_demo
from dq_platform.demo.formats.configuration import SOURCE_FOLDERS
from dq_platform.demo.scenario import Source

# At size 1.
RECORDS_PER_DAY: dict[Source, int] = {"adf_logs": 1015, "event_logs": 1190, "system_tables": 310}
USUAL_DAYS = 42


@dataclass
class Estate:
    settings: Path
    sources: tuple[Source, ...]
    now: datetime

    @classmethod
    def create(cls, folder: Path, sources: tuple[Source, ...], *, seed: int, size: int, days: int) -> Estate:
        # A fixed time of day keeps increments alike, and a past day leaves room to advance.
        now = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days=14)
        settings = create_demo(folder, seed=seed, size=size, days=days, now=now, sources=sources)
        # With this key, each timed run would first advance the simulation to the present.
        settings.write_text(settings.read_text().replace("simulated: true\n", ""))
        return cls(settings, sources, now)

    @classmethod
    def of_one_source(cls, folder: Path, source: Source, *, seed: int, records: int) -> Estate:
        size = ceil(records / (RECORDS_PER_DAY[source] * USUAL_DAYS))
        return cls.create(
            folder, (source,), seed=seed, size=size, days=ceil(records / (RECORDS_PER_DAY[source] * size))
        )

    @property
    def folder(self) -> Path:
        return self.settings.parent

    def source_folder(self, source: Source) -> Path:
        return self.folder / SOURCE_FOLDERS[source]

    def advance(self, period: timedelta) -> None:
        self.now += period
        advance_demo(self.folder, self.now)

    def describe(self) -> str:
        """Reads every file, which also warms the page cache for both contestants."""
        files = [file for source in self.sources for file in self.source_folder(source).rglob("*.json*")]
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        return f"{sum(map(_count_lines, files)):,} records, {megabytes:,.0f} MB in {len(files):,} files"


def _count_lines(file: Path) -> int:
    with file.open("rb") as lines:
        return sum(1 for _ in lines)
