"""Records of several files, gathered to be parsed and stored at once."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from dq_platform.formats.records import Records
from dq_platform.sources.files.log_file import Piece, Position

# DuckDB gives each Arrow batch to one thread.
TASK_BYTES = 2 * 2**20


@dataclass
class Batch:
    pieces: list[tuple[str, Records]] = field(default_factory=list)
    # Where each file goes on once the records are stored.
    positions: dict[str, Position] = field(default_factory=dict)
    size: int = 0
    has_rereads: bool = False
    # The files whose start an earlier load has read.
    continued: set[str] = field(default_factory=set)

    def add(self, name: str, piece: Piece) -> None:
        self.pieces.append((name, piece.records))
        self.size += piece.records.texts.nbytes
        self.has_rereads |= piece.is_reread
        if piece.is_continued:
            self.continued.add(name)
        if piece.position:
            self.positions[name] = piece.position

    def as_table(self) -> pa.Table:
        """`file` is an index into `pieces`."""
        tasks, start, size = [], 0, 0
        for end, (_, records) in enumerate(self.pieces, 1):
            size += records.texts.nbytes
            if size >= TASK_BYTES or end == len(self.pieces):
                group = [records for _, records in self.pieces[start:end]]
                texts = [records.texts for records in group]
                columns = {
                    "file": np.repeat(np.arange(start, end), [len(records.positions) for records in group]),
                    "position": np.concatenate([records.positions for records in group]),
                    "record": pa.concat_arrays(texts) if len(texts) > 1 else texts[0],
                }
                tasks.append(pa.record_batch(columns))
                start, size = end, 0
        return pa.Table.from_batches(tasks)
