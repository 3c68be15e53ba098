from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from dq_platform.errors import SourceError
from dq_platform.rules.registry import TEMPLATE, Rule, limits, read_registry

HEADER = "rule_id,dataset,expectation_name,owner\n"


def test_the_template_is_an_empty_registry(read):
    assert read(TEMPLATE) == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("owner", ["Größe prüfen", "Qualité à vérifier", "cœur €", "Ä €", "ÉÈ", "„Menge“ § 5"])
def test_short_german_and_french_files_keep_their_letters(read, encoding, owner):
    [rule] = read(f"{HEADER}DQ-1,orders,positive,{owner}\n".encode(encoding))

    assert rule.owner == owner


@pytest.mark.parametrize(
    "text",
    [
        "Regeln, Stand November;;;;\r\n;;;;\r\nOwner Name;Notiz;Rule ID;DATASET;Expectation-Name\r\n"
        ";;;;\r\n Sales, EU ;neu;DQ-1 ;orders;positive\r\n",
        "sep=;\nrule_id;dataset;expectation_name;owner\nDQ-1;orders;positive;Sales, EU",
        "rule_id\tdataset\texpectation_name\towner\rDQ-1\torders\tpositive\tSales, EU\r",
        f'{HEADER}# retired: DQ-0,orders,old,\nDQ-1 , orders , positive , "Sales, EU" \n',
        f'{HEADER}DQ-1,orders,positive,"Sales, EU",\n',
        f'{HEADER}DQ-1,orders,positive,"Sales, EU"\n' * 2,
    ],
)
def test_an_untidy_file_reads_like_a_clean_one(read, text):
    assert read(text) == [Rule(rule_id="DQ-1", dataset="orders", expectation_name="positive", owner="Sales, EU")]


def test_a_quoted_predicate_keeps_its_quotes_separators_and_lines(read):
    [rule] = read('rule_id,dataset,expectation_name,predicate\nDQ-1,orders,known,"s IN (""a"" , ""b"" )\r\nOR t"\n')

    assert rule.predicate == 's IN ("a" , "b" )\nOR t'


def test_rows_are_numbered_as_in_excel(refusal):
    assert "row 5: dataset is blank" in refusal(f'sep=,\nTitle\n{HEADER}DQ-1,orders,a,"two\nlines"\n\nDQ-2,,b,\n')


def test_ten_faults_are_listed_and_the_rest_counted(refusal):
    lines = refusal(HEADER + ",orders,positive,\n" * 13).splitlines()

    assert lines[1:] == [*(f"  row {number}: rule_id is blank" for number in range(2, 12)), "  and 3 more"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("name,age\na,1\n", "no header with the columns rule_id"),
        (b"PK\x03\x04\x00\x00\x81", "not text"),
        ("rule_id,dataset\n", "row 1: expectation_name is missing"),
        ("rule_id,dataset,expectation_name,Treshold\n", "'Treshold' looks like threshold"),
        ("rule_id,dataset,expectation_name,Severity level\n", "'Severity level' looks like severity"),
        ("rule_id,dataset,expectation_name,owner,Owner\n", "owner is given twice"),
        ("rule_id,dataset,expectation_name,Threshold (%)\nDQ-1,orders,a,0.5\n", "row 2: threshold '0.5' is ambiguous"),
        ("rule_id,dataset,expectation_name,\nDQ-1,orders,a,High\n", "row 2: 'High' is in a column without a header"),
        (f"{HEADER}DQ-1,orders,a,Sales, EU\n", "row 2: 5 cells under 4 headers"),
        (f"{HEADER}DQ-1,orders,a, b,\nDQ-2,orders,c,\n", "row 2: 5 cells under 4 headers"),
        (f'{HEADER}DQ-1,orders,a,"Sales\nDQ-2,orders,b,HR\n', "row 2: a quote is unclosed"),
        (f"{HEADER}DQ-1,orders,a,Sales\nDQ-1,ORDERS,a,HR\n", "row 3: contradicts row 2"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(refusal, content, cause):
    assert cause in refusal(content)


def test_extra_columns_that_resemble_present_ones_are_ignored(read):
    [rule] = read("rule_id,dataset,Table,expectation_name,owner,Owner Email,Valid To\nDQ-1,orders,x,a,Sales,y,z\n")

    assert (rule.dataset, rule.owner, rule.valid_from) == ("orders", "Sales", None)


def test_another_kind_of_file_is_refused(refusal):
    assert "must end in .csv, .xlsx or .yaml" in refusal(HEADER, "rules.xls")


def test_a_missing_file_is_an_error():
    with pytest.raises(SourceError, match="does not exist"):
        read_registry(Path("nowhere/rules.csv"), ZoneInfo("UTC"))


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_ROWS", "more than 0 rows"), ("MAX_FILE_MB", "larger than 0 MB")], ids=["rows", "size"]
)
def test_a_file_past_a_limit_is_refused(refusal, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 0)

    assert cause in refusal(f"{HEADER}DQ-1,orders,a,\n")
