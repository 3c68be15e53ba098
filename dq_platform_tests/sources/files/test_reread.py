import os

import pytest

from dq_platform.engines.warehouse import Warehouse
from dq_platform.sources.files import loading, log_file
from dq_platform.sources.intake import Reread
from dq_platform_tests.sources.samples import lines, load, rejections, runs, stored
from dq_platform_tests.support.clock import DAY, moment


def reread(estate, since=None):
    [reading] = estate.load("raw_adf_events", rereads={"adf_logs": Reread(since)})["raw_adf_events"]
    return reading


def write(estate, name, *run_ids, day=0):
    """With a fixed modification time, so that a load sees no edit that keeps the size."""
    path, modified = estate.folder / "adf" / name, moment(day * DAY).timestamp()
    path.write_text(lines(runs(*run_ids)))
    os.utime(path, (modified, modified))


def test_an_edit_that_a_load_misses_is_found_and_nothing_doubles(estate):
    write(estate, "log.json", "a", "b")
    estate.append("adf/broken.json", lines(runs("c")) + "{]\n")
    load(estate)
    write(estate, "log.json", "x", "b")
    assert load(estate).records == 0

    reading = reread(estate)

    assert (reading.status, reading.rejected) == ("Up", 0)
    assert (stored(estate), len(rejections(estate))) == (["a", "b", "c", "x"], 1)


def test_after_a_reread_only_new_bytes_are_read(estate):
    write(estate, "log.json", "a", "b")
    load(estate)
    reread(estate)
    assert load(estate).records == 0

    estate.append("adf/log.json", lines(runs("c")))

    assert (load(estate).records, stored(estate)) == (1, ["a", "b", "c"])


def test_since_leaves_older_files_alone_unless_they_are_new(estate):
    write(estate, "old.json", "a", day=0)
    write(estate, "recent.json", "b", day=5)
    load(estate)
    write(estate, "old.json", "x", day=0)
    write(estate, "recent.json", "y", day=5)
    write(estate, "unseen.json", "z", day=0)

    assert reread(estate, moment(5 * DAY)).records == 2
    assert (load(estate).records, stored(estate)) == (0, ["a", "b", "y", "z"])


@pytest.mark.parametrize("batches", [0, 1, 3])
def test_an_interrupted_reread_loses_and_repeats_nothing(estate, monkeypatch, batches):
    write(estate, "log.json", *"abcdef")
    load(estate)
    estate.append("adf/log.json", lines(runs("g")))
    append, appended = Warehouse.append, []

    def interrupted(self, name, rows, **options):
        if name == "raw_adf_events" and len(rows):
            if len(appended) == batches:
                raise KeyboardInterrupt
            appended.append(rows)
        append(self, name, rows, **options)

    with monkeypatch.context() as patch:
        patch.setattr(log_file, "CHUNK_BYTES", 100)
        patch.setattr(loading, "BATCH_BYTES", 1)
        patch.setattr(Warehouse, "append", interrupted)
        with pytest.raises(KeyboardInterrupt):
            reread(estate)

    assert (load(estate).records, stored(estate)) == (1, [*"abcdefg"])
