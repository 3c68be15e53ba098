"""Appends each record exactly once, even if the process is killed.

Before a delivery is written, the state file notes where each file ends. Records follow from the scenario alone, so the
next call knows the same bytes and appends those that are missing: a half line is completed, and no file shrinks.
"""

from pathlib import Path

import msgspec

from dq_platform.demo.feed import Delivery, deliveries
from dq_platform.demo.scenario import Scenario
from dq_platform.errors import UserError
from dq_platform.formats.files import write_atomically

STATE_FILE = ".simulation.json"


class _Unfinished(msgspec.Struct):
    until: int
    offsets: dict[str, int]


class _State(msgspec.Struct):
    scenario: Scenario
    written_until: int
    unfinished: _Unfinished | None = None


class Journal:
    """The caller holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._state = msgspec.json.decode((folder / STATE_FILE).read_bytes(), type=_State)
        except msgspec.DecodeError as error:
            raise UserError(f"{folder / STATE_FILE} is damaged. Delete {folder} and create the demo again.") from error

    @staticmethod
    def begin(folder: Path, scenario: Scenario) -> None:
        write_atomically(folder / STATE_FILE, msgspec.json.encode(_State(scenario, scenario.history_start)))

    @property
    def scenario(self) -> Scenario:
        return self._state.scenario

    def advance(self, until: int) -> int:
        unfinished = self._state.unfinished
        recovered = self._write_until(unfinished.until) if unfinished else 0
        return recovered + self._write_until(until)

    def _write_until(self, until: int) -> int:
        return sum(map(self._write, deliveries(self.scenario, self._state.written_until, until)))

    def _write(self, delivery: Delivery) -> int:
        state = self._state
        if state.unfinished is None:
            state.unfinished = _Unfinished(delivery.until, {file: self._size(file) for file in delivery.lines_by_file})
            self._save()
        for file, lines in delivery.lines_by_file.items():
            _write_at(self._folder / file, state.unfinished.offsets[file], b"\n".join(lines) + b"\n")
        state.written_until, state.unfinished = delivery.until, None
        self._save()
        return sum(map(len, delivery.lines_by_file.values()))

    def _size(self, file: str) -> int:
        try:
            return (self._folder / file).stat().st_size
        except FileNotFoundError:
            return 0

    def _save(self) -> None:
        write_atomically(self._folder / STATE_FILE, msgspec.json.encode(self._state))


def _write_at(path: Path, offset: int, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        already_written = max(0, file.tell() - offset)
        file.write(content[already_written:])
