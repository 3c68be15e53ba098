import os

import pytest

from dq_platform.engines.embedded.engine import EmbeddedEngine
from dq_platform.formats.records import CUT_OFF
from dq_platform.sources.files import loading
from dq_platform.sources.files import log_file as files
from dq_platform.sources.files.loading import FileLoad
from dq_platform.sources.files.log_file import LogFile
from dq_platform_tests.sources.samples import compact, lines, load, rejections, runs, stored
from dq_platform_tests.support import adf, system

BLOB = "adf/h=01/PT1H.json"


def test_half_a_line_waits_in_plain_sight_and_loads_with_its_rest(estate):
    text = lines(runs("a", "b")).strip()
    estate.append(BLOB, text[:-40])
    load(estate)
    waiting = load(estate)

    assert (waiting.status, stored(estate), rejections(estate)) == ("Up", ["a"], [])
    assert f"{BLOB} is unfinished" in waiting.message

    estate.append(BLOB, text[-40:])
    done = load(estate)

    assert (done.records, done.message, stored(estate)) == (1, None, ["a", "b"])


def test_a_document_that_stays_cut_off_is_rejected_once_and_its_rest_may_still_come(estate, monkeypatch):
    text = compact(runs("a", "b", "c"))
    estate.append("adf/export.json", text[:-40])
    load(estate)
    monkeypatch.setattr(loading, "PATIENCE_SECONDS", 0)

    assert [load(estate).rejected, load(estate).rejected] == [1, 0]
    assert (stored(estate), rejections(estate)) == (["a", "b"], [("adf/export.json", 3, CUT_OFF)])

    estate.append("adf/export.json", text[-40:])
    load(estate)

    assert stored(estate) == ["a", "b", "c"]


def test_a_file_that_shrinks_is_replaced_or_vanishes_adds_only_what_is_new(estate):
    path = estate.folder / BLOB
    path.parent.mkdir()
    for run_ids in ["ab", "c", "d", "eabcd"]:
        path.write_text(lines(runs(*run_ids)))
        os.utime(path, (0, ord(run_ids[0])))
        load(estate)
    path.unlink()
    estate.append("adf/empty.json", "")

    assert (load(estate).status, stored(estate)) == ("Up", list("abcde"))


def test_reading_an_export_again_adds_no_rows_and_no_second_rejection(estate):
    estate.append("adf/export.json", lines(runs("a")) + "broken\n")
    first, unchanged = load(estate), load(estate)
    os.utime(estate.folder / "adf/export.json", (0, 0))
    again = load(estate)

    assert [(r.records, r.rejected) for r in (first, unchanged, again)] == [(2, 1), (0, 0), (2, 0)]
    assert (stored(estate), rejections(estate)) == (["a"], [("adf/export.json", 2, "not valid JSON")])


def test_one_bad_new_line_is_a_rejection_also_while_another_file_is_read_again(estate):
    estate.append("adf/a.json", lines(runs("a")))
    estate.append("adf/b.json", lines(runs("b")))
    load(estate)
    estate.append("adf/a.json", "broken\n")
    os.utime(estate.folder / "adf/b.json", (0, 0))

    assert (load(estate).status, rejections(estate)) == ("Up", [("adf/a.json", 2, "not valid JSON")])


def test_a_file_that_spans_batches_loads_whole_or_is_an_error_as_a_whole(estate, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 200)
    monkeypatch.setattr(loading, "BATCH_BYTES", 500)
    estate.append("adf/good.json", lines(runs("a", "b", "c")) + "broken\n")
    estate.append("adf/other.json", lines([{"text": "x" * 100}] * 40))

    readings = [load(estate), load(estate)]

    assert [reading.message.count("other.json holds no record") for reading in readings] == [1, 1]
    assert (stored(estate), rejections(estate)) == (["a", "b", "c"], [("adf/good.json", 4, "not valid JSON")])


def test_a_file_that_vanishes_or_shrinks_after_it_was_listed_is_no_fault(estate):
    def vanished(start, length):
        raise FileNotFoundError

    content = lines(runs("a")).encode()
    listed = [
        LogFile("gone.json", 10, "1", vanished),
        LogFile("shrunk.json", 10**6, "1", lambda start, length: content[start : start + length]),
    ]
    with estate.writing() as warehouse:
        loaded = FileLoad(warehouse, "adf_logs", "raw_adf_events", "x").run(listed, is_complete=True, on_progress=id)

    assert (loaded.problems, stored(estate)) == ([], ["a"])


def test_lost_positions_and_other_labels_read_all_again_and_add_only_what_differs(estate, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_BYTES", 1)
    estate.append("adf/a.json", lines(runs("a")))
    estate.append("adf/b.json", lines([*runs("b"), adf.pipeline("c", Parameters={"area": "sales"})]))
    load(estate)
    for positions in (estate.folder / "lake").rglob("positions-*"):
        positions.unlink()

    assert (load(estate).records, stored(estate)) == (3, ["a", "b", "c"])

    def stop(_):
        raise KeyboardInterrupt

    estate.configure(labels={"use_case": {"parameter": "area"}})
    with pytest.raises(KeyboardInterrupt):
        estate.load("raw_adf_events", report=stop)

    assert load(estate).records == 2
    assert stored(estate, "run_id, use_case") == [("a", None), ("b", None), ("c", None), ("c", "sales")]


def test_a_new_column_is_filled_from_the_files_that_were_read_before(estate):
    estate.add(system.pipeline("a") | {"settings": {"continuous": True}})
    with pytest.MonkeyPatch.context() as patch, estate.warehouse() as warehouse:
        table = warehouse.catalog["raw_pipelines"]
        patch.setattr(table, "columns", tuple(column for column in table.columns if column.name != "is_continuous"))
        estate.load("raw_pipelines")
    load(estate, "raw_pipelines")

    assert stored(estate, "is_continuous", "raw_pipelines") == [None, True]


def test_a_first_load_of_several_places_and_a_later_cycle_compare_no_rows(estate, monkeypatch):
    monkeypatch.setattr(EmbeddedEngine, "_keep_unstored", lambda *_: pytest.fail("rows were compared"))
    estate.configure(sources={"adf_logs": [{"path": "east"}, {"path": "west"}]})
    for run_id in "ab":
        for place in ("east", "west"):
            estate.append(f"{place}/{run_id}.json", lines(runs(run_id)))
        estate.refresh("raw_adf_events")

    assert stored(estate) == list("aabb")
