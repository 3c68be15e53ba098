from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from dq_platform.errors import SourceError
from dq_platform.rules.registry import Rule, read_registry
from dq_platform.rules.registry.appending import append_rules

UTC = ZoneInfo("UTC")
NEW = Rule(rule_id="A1", dataset="orders", expectation_name="=größe", action="Warn")
OLD_YAML = "rule_id: R1, dataset: orders, expectation_name: a"


@pytest.fixture
def appended(tmp_path):
    def appended(content, name="rules.csv", rule=NEW):
        (tmp_path / name).write_bytes(content)
        append_rules(tmp_path / name, [rule], UTC)
        assert [path.name for path in tmp_path.iterdir()] == [name]
        return (tmp_path / name).read_bytes()

    return appended


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_csv_keeps_every_byte(appended, encoding):
    old = 'sep=;\r\nRegeln für 2026\r\nNote;Aktion;Rule ID;Table;Expectation\r\n"x\ny";;R1;orders;a\r\n# Ende'
    assert appended(old.encode(encoding)) == f'{old}\r\n;Warn;A1;orders;"\'=größe"\r\n'.encode(encoding)


def test_a_csv_gains_the_columns_that_it_lacks(appended):
    old = b'Title\nrule_id,dataset,expectation_name\nR1,orders,"a\nb"\n\n# end\n'
    new = 'Title\nrule_id,dataset,expectation_name,action\nR1,orders,"a\nb",\n\n# end\nA1,orders,"\'=größe",Warn\n'
    assert appended(old).decode() == new


def test_a_name_outside_the_files_encoding_changes_nothing(appended, tmp_path):
    old = "rule_id,dataset,expectation_name\nR1,orders,größe\n".encode("cp1252")
    with pytest.raises(SourceError, match="save it as UTF-8"):
        appended(old, rule=Rule(rule_id="A1", dataset="orders", expectation_name="数量"))
    assert (tmp_path / "rules.csv").read_bytes() == old


@pytest.mark.parametrize(
    "old",
    [
        f"# top\n- {{{OLD_YAML}}}  # side",
        f"base: &b {{owner: x}}\nrules:\n    - {{<<: *b, {OLD_YAML}}}\n\n# on notes\nnotes: x\n",
        f"rules:\r\n- {{{OLD_YAML}}}\r\n# on notes\r\nnotes: x\r\n",
        "rules:\n  - rule_id: R1\n    dataset: t\n    expectation_name: a\n    predicate: |\n      x > 0\n...\n",
        f"rules: [{{{OLD_YAML}}},]  # side\n",
        "rules: []  # side\nnotes: x\n",
        "rules:  # side\n",
        "[]",
    ],
)
def test_yaml_keeps_its_comments_and_other_keys(appended, tmp_path, old):
    new = appended(old.encode(), "rules.yaml").decode()
    assert read_registry(tmp_path / "rules.yaml", UTC)[-1] == NEW
    remaining = iter(new)
    assert all(character in remaining for character in old.replace(" []", "").replace("[]", ""))
    assert "# on notes" not in old or "# on notes\nnotes" in new.replace("\r", "")


def test_a_workbook_keeps_its_other_parts_and_its_table_grows(tmp_path):
    path, workbook = tmp_path / "rules.xlsx", Workbook()
    workbook.active["A1"] = "=1+1"
    sheet = workbook.create_sheet("Rules")
    for row in (["Title"], ["Rule ID", "Table", "Expectation"], ["R1", "orders", "a"]):
        sheet.append(row)
    sheet["C4"].font = sheet["A9"].font = Font(bold=True)
    sheet.add_table(Table(displayName="Rules", ref="A2:C3"))
    workbook.save(path)

    def parts():
        with ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    before = parts()
    append_rules(path, [NEW], UTC)

    changed = {name for name, content in parts().items() if content != before[name]}
    assert changed == {"xl/worksheets/sheet2.xml", "xl/tables/table1.xml"}
    sheet = load_workbook(path)["Rules"]
    assert (sheet["C4"].value, sheet["C4"].data_type, sheet["C4"].font.bold) == ("=größe", "s", True)
    assert (sheet.tables["Rules"].ref, sheet.tables["Rules"].column_names[-1]) == ("A2:D4", "action")


@pytest.mark.parametrize("name", ["rules.csv", "rules.xlsx", "rules.yaml"])
def test_a_missing_file_is_made(tmp_path, name):
    append_rules(tmp_path / name, [NEW], UTC)
    assert read_registry(tmp_path / name, UTC) == [NEW]
