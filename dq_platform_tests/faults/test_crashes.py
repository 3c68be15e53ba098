"""After any fault, the next cycle gives a clean run's tables, and no alert is lost or sent under a second id."""

import errno
import os
from itertools import islice
from random import Random

import pytest

from dq_platform.sources.files import loading
from dq_platform_tests.faults import child
from dq_platform_tests.faults.story import arrival, assert_all_was_told, clean_outcome, cycle, outcome

ARRIVALS = 4


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return clean_outcome(tmp_path_factory.mktemp("clean"), ARRIVALS)


def test_cycles_that_are_killed_lose_nothing(estate, hook, clean):
    dice = Random(1)
    estate.add(arrival(0))
    assert [child.run(estate, child.die_at, dice.randrange(60)) for _ in range(3)] == [child.KILLED] * 3
    # After the incidents are stored; after the message is; and between sending and recording it.
    for step, table in [(1, "dq_incident_events"), (1, "dq_notifications"), (0, "dq_notifications")]:
        assert child.run(estate, child.die_at, step, table) == child.KILLED
    assert len(hook.messages) == 1

    for number in range(1, ARRIVALS):
        estate.add(arrival(number))
        assert child.run(estate, child.die_at, dice.randrange(30)) == child.KILLED
        process = child.start(estate)
        process.join(dice.uniform(0, 0.6))
        process.kill()
        process.join()
    cycle(estate)

    assert outcome(estate) == clean
    assert_all_was_told(estate, hook)


def test_cycles_that_overlap_load_and_send_everything_once(estate, hook, clean):
    estate.add([arrival(number) for number in range(ARRIVALS)])

    processes = [child.start(estate) for _ in range(3)]
    for process in processes:
        process.join()

    assert [process.exitcode for process in processes] == [0, 0, 0]
    assert outcome(estate) == clean
    assert len(hook.messages) == 1
    assert_all_was_told(estate, hook)


def test_a_write_that_finds_no_room_is_explained_and_loses_nothing(estate, hook, clean):
    estate.add([arrival(number) for number in range(ARRIVALS)])

    for size in (0, 1_000, 6_000, 12_000):
        assert child.run(estate, child.limit_files_to, size) == child.EXPLAINED
    cycle(estate)

    assert outcome(estate) == clean
    assert_all_was_told(estate, hook)


def test_a_source_that_fails_midway_is_down_and_then_loads_the_rest(estate, hook, clean, monkeypatch):
    estate.add(arrival(0), arrival(1))
    read_new = loading.read_new

    def breaking_off(*arguments):
        yield from islice(read_new(*arguments), 1)
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with monkeypatch.context() as patch:
        patch.setattr(loading, "read_new", breaking_off)
        patch.setattr("dq_platform.sources.files.log_file.CHUNK_BYTES", 1500)
        readings = estate.refresh("raw_adf_events", "raw_pipeline_events")
    estate.add([arrival(number) for number in range(2, ARRIVALS)])
    cycle(estate)

    [events] = readings["raw_pipeline_events"]
    assert (events.status, 0 < events.records < 2 * len(arrival(0)[-1])) == ("Down", True)
    assert outcome(estate) == clean
    assert_all_was_told(estate, hook)
