"""Writes a file so that a reader sees the former content or the new one, never a part."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO

# Only a process that is killed leaves a draft behind.
DRAFT_PREFIX = ".dq_platform-"


def write_atomically(path: Path, content: bytes | IO[bytes]) -> None:
    """Makes the folder if need be. A file that exists keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT_PREFIX}{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            # Some mounted shares have no permissions to set.
            with suppress(OSError):
                shutil.copymode(path, draft)
            if isinstance(content, bytes):
                file.write(content)
            else:
                shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
