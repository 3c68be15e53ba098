"""Work in light processes of its own, which can be killed, or starved of disk or memory."""

import multiprocessing
import os
import resource
import signal
from concurrent.futures import ProcessPoolExecutor
from itertools import count

from dq_platform.catalog import load_catalog
from dq_platform.engines.embedded.delta import DeltaFiles
from dq_platform.engines.embedded.storage import LocalStorage
from dq_platform.errors import UserError, full_disk_explained
from dq_platform_tests.faults.capped import read_capped
from dq_platform_tests.faults.story import cycle, hook_environment

KILLED = -signal.SIGKILL
EXPLAINED = 7

# The fork server imports this module, so its children inherit the libraries and the parsed SQL.
_ = load_catalog().stored
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__])


def start(estate, fault=None, *arguments):
    process = _processes.Process(target=_main, args=(estate, hook_environment(), fault, arguments), daemon=True)
    process.start()
    return process


def run(estate, fault=None, *arguments):
    """Returns the exit code."""
    process = start(estate, fault, *arguments)
    process.join()
    return process.exitcode


def read_file(estate, name):
    with ProcessPoolExecutor(1, _processes) as process:
        return process.submit(read_capped, estate, name).result()


def die_at(step, table=None):
    """The moments before and after each write are the steps. With a table, only its commits count."""
    steps = count()

    def mortal(write):
        def step_on(target):
            if (not table or (isinstance(target, DeltaFiles) and target.table.name == table)) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        def wrapped(target, *arguments, **options):
            step_on(target)
            result = write(target, *arguments, **options)
            step_on(target)
            return result

        return wrapped

    DeltaFiles.commit, LocalStorage.write = mortal(DeltaFiles.commit), mortal(LocalStorage.write)


def limit_files_to(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _main(estate, environment, fault, arguments):
    os.environ.update(environment)
    if fault:
        fault(*arguments)
    try:
        with full_disk_explained():
            cycle(estate)
    except UserError as error:
        if "File too large" in str(error) or "is full" in str(error):
            os._exit(EXPLAINED)
        raise
