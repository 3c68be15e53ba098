"""Errors that are meant for the user: each message names the cause, and is shown without a traceback."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

# How libraries say it, and how we do. DuckDB, deltalake and Arrow pass on only the system's words.
_NO_ROOM = {
    **{words: words for words in map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))},
    "No usable temporary directory": "the temporary folder is full or read-only",
    "database or disk is full": "the disk is full under Dagster's home",
    "disk I/O error": "the disk is full or failing under Dagster's home",
}


class UserError(Exception):
    """Something that the user can put right."""


class SettingsError(UserError):
    """The settings file is missing or wrong."""


class SourceError(UserError):
    """A source, or the rule registry, cannot be read."""


class WarehouseError(UserError):
    """The lake cannot be opened, or a statement failed."""


class UntrustedTableError(UserError):
    """A table that a program requires cannot be trusted now."""


@contextmanager
def full_disk_explained() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if cause := next((cause for words, cause in _NO_ROOM.items() if words in str(error)), None):
            raise WarehouseError(f"Cannot write: {cause}. Free some space and run again; nothing is lost.") from None
        raise
