"""Records on their way to a raw table: JSON text, each with its place in its file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

# How many rows of a table become records at once.
BATCH_ROWS = 20_000
MAX_RECORD_BYTES = 16 * 2**20
TOO_LARGE = f"it is larger than {MAX_RECORD_BYTES // 2**20} MiB"
TOO_DEEP = "it is nested too deeply"
NOT_TEXT = "it is not UTF-8 text"
NOT_JSON = "not valid JSON"
CUT_OFF = "it is cut off, and the rest of its document or line is missing"


@dataclass(frozen=True)
class Records:
    texts: pa.Array
    positions: np.ndarray
    # Those that were turned away before parsing, as position and reason.
    refused: Sequence[tuple[int, str]] = ()

    def __len__(self) -> int:
        return len(self.positions) + len(self.refused)

    @staticmethod
    def of(
        texts: Sequence[bytes | str] | pa.Array, first_position: int, refused: Sequence[tuple[int, str]] = ()
    ) -> Records:
        """Numbers the texts, and sets aside those that the parser must not see. A blank text only takes up a number."""
        binary = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.binary())
        if binary.type != pa.binary():
            binary = binary.cast(pa.binary())
        positions = np.arange(first_position, first_position + len(binary))
        lengths = np.diff(np.frombuffer(binary.buffers()[1], np.int32, len(binary) + 1, 4 * binary.offset))
        faults = dict.fromkeys(np.flatnonzero(lengths > MAX_RECORD_BYTES).tolist(), TOO_LARGE)
        if not _is_text(binary):
            faults |= {index: NOT_TEXT for index in range(len(binary)) if not _is_text(binary.slice(index, 1))}
        # A real record is longer than this, so only these can be blank lines.
        blank = [index for index in np.flatnonzero(lengths < 64).tolist() if not binary[index].as_py().strip()]
        if faults or blank:
            kept = np.delete(np.arange(len(binary)), [*faults, *blank])
            binary, positions = binary.take(kept), positions[kept]
        refused = [*refused, *((first_position + index, why) for index, why in faults.items())]
        return Records(binary.view(pa.string()), positions, refused)


def _is_text(binary: pa.Array) -> bool:
    try:
        binary.view(pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
