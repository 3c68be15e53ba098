import io
from datetime import date
from decimal import Decimal
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from dq_platform.rules.registry import limits

HEADER = ["Rule ID", "Dataset", "Expectation Name", "Owner", "Threshold", "Valid From"]
RULE = ["DQ-1", "orders", "positive"]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book, replacing=(b"", b"")):
    """The workbook's bytes. `replacing` edits its XML, for what only Excel would write."""
    plain, edited = io.BytesIO(), io.BytesIO()
    book.save(plain)
    with ZipFile(plain) as source, ZipFile(edited, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(*replacing))
    return edited.getvalue()


def test_formatted_cells_on_a_later_sheet_read_like_clean_text(read):
    rule = [427, "orders", "positive", "Sales", 0.07, date(2026, 11, 2)]
    book = workbook(Cover=[["Read me"]], Regeln=[["Title"], [], HEADER, [], rule])
    book["Regeln"]["A5"].number_format = "00000"
    book["Regeln"]["E5"].number_format = "0.0%"

    assert read(saved(book), "rules.xlsx") == read(f"{','.join(HEADER)}\n00427,orders,positive,Sales,7%,2026-11-02")


def test_a_percent_sign_that_is_only_a_label_means_what_it_shows(read):
    book = workbook(Rules=[HEADER, [*RULE, None, 0.5]])
    book["Rules"]["E2"].number_format = '0.0" %"'

    assert read(saved(book), "rules.xlsx")[0].threshold == Decimal("0.005")


def test_a_cell_merged_over_rows_counts_for_each(read):
    book = workbook(Rules=[HEADER, [*RULE, "Sales"], ["DQ-2", "orders", "b"], ["DQ-3", "orders", "c"]])
    book["Rules"].merge_cells("D2:D3")

    assert [rule.owner for rule in read(saved(book), "rules.xlsx")] == ["Sales", "Sales", None]


@pytest.mark.parametrize(("result", "owner"), [(b"<v>Sales</v>", "Sales"), (b"<v></v>", None)])
def test_a_formula_gives_its_stored_result(read, result, owner):
    book = workbook(Rules=[HEADER, [*RULE, 1]])
    formula = (b'<c r="D2" t="n"><v>1</v>', b'<c r="D2" t="str"><f>Z1</f>' + result)

    assert read(saved(book, formula), "rules.xlsx")[0].owner == owner


def test_a_formula_without_a_stored_result_is_refused_only_where_it_matters(read, refusal):
    in_owner = workbook(Rules=[HEADER, [], [*RULE, "=Z1"]])
    in_notes = workbook(Rules=[[*HEADER[:3], "Notes"], [*RULE, "=Z1"]])

    assert "sheet 'Rules', row 3: owner is a formula without" in refusal(saved(in_owner), "rules.xlsx")
    assert len(read(saved(in_notes), "rules.xlsx")) == 1


def test_of_two_sheets_with_rules_one_must_be_named_rules_or_the_other_hidden(read, refusal):
    book = workbook(Old=[HEADER], New=[HEADER, RULE])
    assert "the sheets 'Old' and 'New' each hold rules" in refusal(saved(book), "rules.xlsx")

    book["Old"].sheet_state = "hidden"
    assert len(read(saved(book), "rules.xlsx")) == 1
    assert len(read(saved(workbook(Old=[HEADER], Rules=[HEADER, RULE])), "rules.xlsx")) == 1


def test_text_named_like_a_workbook_is_refused(refusal):
    assert "not an XLSX workbook" in refusal("rule_id,dataset,expectation_name\n", "rules.xlsx")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 0)

    assert "unpacks to more than" in refusal(saved(workbook(Rules=[HEADER])), "rules.xlsx")
