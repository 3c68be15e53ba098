import pytest

from dq_platform.publish.bi.project import DIGESTS, write_project

FIRST = {"DQ.Report/page.json": "one\n", "DQ.Report/old.json": "old\n", "DQ.qvs": "first\n"}
SECOND = {"DQ.Report/page.json": "two\n", "DQ.qvs": "second\n"}
EDITS = {
    "changed": lambda report: (report / "page.json").write_text("mine"),
    "added": lambda report: (report / "mine.json").write_text("mine"),
    "deleted": lambda report: (report / "old.json").unlink(),
}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_what_no_one_has_edited_is_brought_up_to_date(tmp_path):
    write_project(tmp_path, FIRST)
    (tmp_path / "DQ.Report/.pbi").mkdir()
    (tmp_path / "DQ.Report/.pbi/localSettings.json").write_text("{}")
    (tmp_path / "DQ.Report/page.json").write_bytes(b"one\r\n")

    assert write_project(tmp_path, SECOND) == {"DQ.Report": "written", "DQ.qvs": "written"}
    assert contents(tmp_path / "DQ.Report") == {"page.json": "two\n"}
    assert set(write_project(tmp_path, SECOND).values()) == {"unchanged"}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_report_is_kept_whole_however_often_one_exports(tmp_path, edit):
    write_project(tmp_path, FIRST)
    edit(tmp_path / "DQ.Report")
    edited = contents(tmp_path / "DQ.Report")

    assert write_project(tmp_path, SECOND) == {"DQ.Report": "kept", "DQ.qvs": "written"}
    assert write_project(tmp_path, SECOND)["DQ.Report"] == "kept"
    assert contents(tmp_path / "DQ.Report") == edited


def test_without_a_readable_record_nothing_is_overwritten(tmp_path):
    write_project(tmp_path, FIRST)
    (tmp_path / DIGESTS).write_text("<<<<<<< HEAD")

    assert set(write_project(tmp_path, SECOND).values()) == {"kept"}


def test_only_a_qlik_script_beyond_ascii_gets_a_byte_order_mark(tmp_path):
    write_project(tmp_path, {"a.qvs": "a", "b.qvs": "ü", "c.tmdl": "ü"})

    assert [path.name for path in tmp_path.iterdir() if path.read_bytes().startswith(b"\xef\xbb\xbf")] == ["b.qvs"]
