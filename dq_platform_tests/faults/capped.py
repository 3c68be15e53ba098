"""Reads one file under a cap on memory and processor time, and tells what came of it."""

import resource
from zoneinfo import ZoneInfo

import psutil

from dq_platform.errors import UserError
from dq_platform.rules.registry import read_registry
from dq_platform.settings import load_settings
from dq_platform.sources.files.folders import list_files
from dq_platform.sources.files.log_file import Position, read_new

HEADROOM_BYTES = 768 * 2**20
PROCESSOR_SECONDS = 30


def read_capped(estate, name):
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + HEADROOM_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
    path = estate.folder / name
    try:
        if name.startswith("rules"):
            return read_registry(path, ZoneInfo("UTC"))
        if path == estate.config:
            return load_settings(path)
        [file] = list_files(path.parent, "adf")
        return " ".join(reason for piece in read_new(file, Position(), list) for _, reason in piece.records.refused)
    except UserError as error:
        return str(error)
