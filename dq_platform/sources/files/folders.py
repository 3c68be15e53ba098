"""Lists the log files in a local folder."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dq_platform.errors import SourceError
from dq_platform.sources.files.log_file import LogFile

# The stamp of what could not be listed.
UNREACHED = "unreached"
# What editors, file managers and Spark leave beside data.
_CLUTTER = re.compile(
    r"[._~].*|thumbs\.db|desktop\.ini|readme.*|.*\.(md|crc|tmp|part|partial|crdownload)", re.IGNORECASE
)


def list_files(root: Path, location: str) -> list[LogFile]:
    """Every file under a folder, or the one file. Names begin with `location`, so that two places never share one."""
    try:
        if root.is_file():
            return [_log_file(location, str(root), root.stat())]
        return sorted(_walk(str(root), location), key=lambda file: file.name)
    except FileNotFoundError:
        raise SourceError(f"{root} does not exist.") from None
    except OSError as error:
        raise SourceError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _walk(root: str, location: str) -> Iterator[LogFile]:
    # A stack, since Azure's trees are 16 folders deep and recursion would hand each file up through all of them.
    waiting = _entries(root, location)
    while waiting:
        entry, name = waiting.pop()
        try:
            if entry.is_file():
                yield _log_file(name, entry.path, entry.stat())
            elif entry.is_dir() and not (entry.is_symlink() and _leads_back(Path(entry.path))):
                waiting += _entries(entry.path, name)
        except FileNotFoundError:
            continue  # deleted while the folder was being listed
        except OSError as error:
            # Reported when it is read, so that the other files load.
            yield LogFile(_printable(name), 1, UNREACHED, partial(_fail, error))


def _entries(folder: str, name: str) -> list[tuple[os.DirEntry[str], str]]:
    with os.scandir(folder) as entries:
        return [(entry, f"{name}/{entry.name}") for entry in entries if not _CLUTTER.fullmatch(entry.name)]


def _leads_back(link: Path) -> bool:
    return link.parent.resolve().is_relative_to(link.resolve())


def _fail(error: OSError, _start: int, _length: int) -> bytes:
    raise error


def _printable(name: str) -> str:
    return name.encode("utf-8", "replace").decode()


def _log_file(name: str, path: str, status: os.stat_result) -> LogFile:
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    return LogFile(_printable(name), status.st_size, stamp, partial(_read, path), status.st_mtime)


def _read(path: str, start: int, length: int) -> bytes:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - thousands of Path objects would show in a first load
        file.seek(start)
        return file.read(length)
