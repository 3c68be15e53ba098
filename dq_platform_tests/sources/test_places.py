import os

from dq_platform.alerts.incidents import clock
from dq_platform.sources.health import last_readings
from dq_platform_tests.sources.samples import SECRET, lines, load, rejections, runs, stored
from dq_platform_tests.support import lakeflow, system


def scandir_but_for_locked(path, real=os.scandir):
    if str(path).endswith("locked"):
        raise PermissionError(13, "Permission denied")
    return real(path)


def test_several_places_load_apart_and_a_missing_one_does_not_stop_the_others(estate):
    estate.configure(sources={"adf_logs": [{"path": path} for path in ("east/logs", "nowhere", "west/logs/a.json")]})
    for place in ("east", "west"):
        estate.append(f"{place}/logs/a.json", lines(runs(place)) + "broken\n")

    readings = estate.refresh("raw_adf_events")["raw_adf_events"]

    assert [reading.status for reading in readings] == ["Up", "Down", "Up"]
    assert readings[1].message.endswith("nowhere does not exist.")
    assert stored(estate) == ["east", "west"]
    assert [file for file, _, _ in rejections(estate)] == ["east/logs/a.json", "west/logs/a.json"]


def test_a_file_of_the_wrong_kind_is_an_error_on_each_run_while_the_rest_loads(estate):
    estate.add(runs("a"))
    estate.append("adf/book.xlsx", b"PK\x03\x04" + SECRET.encode())
    estate.append("adf/events.json", lines(lakeflow.Update()))
    estate.append("adf/words.json", SECRET)
    load(estate)
    reading = load(estate)

    assert (reading.status, stored(estate), rejections(estate)) == ("Down", ["a"], [])
    assert reading.message == (
        "adf/book.xlsx is not JSON, JSON lines, CSV or Parquet. "
        "adf/events.json holds no record for raw_adf_events. At 1: not an ADF log record: it has no category. "
        "adf/words.json holds no record for raw_adf_events. At 1: not valid JSON."
    )


def test_clutter_empty_files_and_a_link_in_a_circle_are_no_faults(estate):
    estate.add(runs("a"))
    for name in ("_SUCCESS", ".DS_Store", "README.md", "_delta_log/0.json"):
        estate.append(f"adf/{name}", "no log")
    estate.append("adf/empty.csv", "")
    (estate.folder / "adf/again").symlink_to(estate.folder / "adf")

    assert (load(estate).status, stored(estate)) == ("Up", ["a"])


def test_a_folder_that_cannot_be_listed_is_named_and_the_rest_loads(estate, monkeypatch):
    estate.add(runs("a"))
    (estate.folder / "adf/locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir_but_for_locked)

    assert (load(estate).message, stored(estate)) == ("adf/locked cannot be read: Permission denied.", ["a"])


def test_a_system_table_is_known_by_the_name_of_its_file_or_folder(estate):
    names = ["jobs/part-0.json", "system.lakeflow.jobs.jsonl", "Jobs (2).json", "prod-jobs-export.json"]
    for name in names:
        estate.append(f"system/{name}", lines([system.job(name)]))
    estate.append("system/job_tasks.json", lines([system.job("a task")]))

    assert (load(estate, "raw_jobs").status, stored(estate, "job_name", "raw_jobs")) == ("Up", sorted(names))
    assert load(estate, "raw_usage").status == "Absent"


def test_a_file_that_is_named_after_no_system_table_is_an_error(estate):
    estate.append("system/New Query.json", lines([system.job_run("1")]))

    assert "No file or folder in system is named after a system table" in load(estate, "raw_jobs").message

    estate.add(system.job("a"))
    reading = load(estate, "raw_jobs")

    assert (reading.status, reading.records) == ("Down", 1)
    assert reading.message.startswith("system/New Query.json is not named after a system table")


def test_an_export_of_another_table_under_this_table_s_name_is_an_error(estate):
    wrong = {
        "job_run_timeline": system.task_run("2", "1"),
        "job_task_run_timeline": system.job_run("1"),
        "pipeline_update_timeline": system.job_run("1"),
        "jobs": system.job(None) | {"task_key": "main"},
        "pipelines": system.job("a"),
        "usage": system.price(1),
        "list_prices": system.usage("r", 1),
    }
    for name, row in wrong.items():
        estate.append(f"system/{name}.json", lines([row]))

    readings = estate.refresh(*(f"raw_{name}" for name in wrong))

    assert {name: readings[f"raw_{name}"][0].status for name in wrong} == dict.fromkeys(wrong, "Down")


def test_overlapping_snapshots_of_a_system_table_add_only_their_new_rows(estate):
    for day, run_ids in enumerate(["12", "23"]):
        estate.append(f"system/job_run_timeline/{day}.json", lines(map(system.job_run, run_ids)))
        load(estate, "raw_job_run_timeline")

    assert stored(estate, table="raw_job_run_timeline") == ["1", "2", "3"]


def test_a_place_that_had_files_and_has_none_is_down_until_one_is_back(estate):
    def statuses():
        readings = estate.refresh("raw_adf_events", "raw_jobs", "raw_usage", "raw_pipelines", "raw_pipeline_events")
        return {table.removeprefix("raw_"): reading.status for table, [reading] in readings.items()}

    estate.add(runs("a"), system.job("a"), system.pipeline("a"))
    before = statuses()
    for name in ("adf/PT1H.json", "system/jobs.jsonl"):
        (estate.folder / name).unlink()
    assert statuses() == before | {"adf_events": "Down", "jobs": "Down"}

    estate.configure(labels={"use_case": {"parameter": "area", "key": "area"}})
    assert load(estate).message.startswith("adf no longer has any log file.")
    assert statuses() == before | {"adf_events": "Down", "jobs": "Down"}

    estate.add(runs("b"))
    estate.append("system/jobs.json", "")
    assert statuses() == before
    assert (before["usage"], before["pipeline_events"]) == ("Absent", "Up")


def test_a_stray_file_does_not_hold_the_clock_and_logs_that_cannot_be_read_do(estate, monkeypatch):
    def is_judged():
        assert load(estate).status == "Down"
        with estate.warehouse() as warehouse:
            return clock._read_up_to(last_readings(warehouse), ("adf_logs",)) is not None

    estate.add(runs("a"))
    load(estate)
    estate.append("adf/notes.txt", "exported on Friday")
    assert is_judged()

    estate.append("adf/monday.avro", "Obj")
    assert not is_judged()

    estate.add(runs("b"))
    assert [is_judged(), is_judged()] == [True, True]

    (estate.folder / "adf/PT1H.json").write_bytes(b"PK\x03\x04")
    assert not is_judged()

    (estate.folder / "adf/PT1H.json").write_text(lines(runs("c")))
    (estate.folder / "adf/locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir_but_for_locked)
    assert not is_judged()
