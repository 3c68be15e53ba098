"""A note, kept beside exported files, of what each was made from."""

import json
from io import BytesIO

import msgspec

from dq_platform.publish.bi.shelves import Shelf


class Record(dict[str, str]):
    def __init__(self, shelf: Shelf, name: str) -> None:
        self._shelf, self._name = shelf, name
        try:
            super().__init__(msgspec.json.decode(shelf.read(name), type=dict[str, str]) if shelf.has(name) else {})
        except msgspec.DecodeError:
            # Knowing nothing is safe: data is written again, and no project file is taken for unedited.
            super().__init__()

    def save(self) -> None:
        self._shelf.put(self._name, BytesIO(json.dumps(self, indent=2, sort_keys=True).encode()))
