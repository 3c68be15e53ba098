import json

from dq_platform.cycle.stored_errors import cleaned
from dq_platform_tests.sql.error_texts.corpus import examples
from dq_platform_tests.support import adf
from dq_platform_tests.support.lakeflow import Update, violation

EXAMPLES = examples()
ERRORS = [example.text for example in EXAMPLES]
# Nothing tells the first two from values, and the third follows a key, which could hold spaces.
LOST = [
    "Resource ID : 1. The request limit for the database is 200 and has been reached",
    "Update 4f9a1c is FAILED since flow 'main.sales.orders' failed",
    "was refused",
]


def stored(estate, texts):
    estate.add([adf.activity(f"a{index:04}", "r1", "Failed", error=text) for index, text in enumerate(texts)])
    return estate.values("adf_activity_runs", "error_message")


def test_error_texts_keep_their_cause_and_lose_their_values(estate):
    pairs = list(zip(EXAMPLES, stored(estate, ERRORS), strict=True))

    assert [text for example, text in pairs if example.leaks(text)] == []
    assert [part for example, text in pairs for part in example.losses(text)] == LOST


def test_the_corpus_notices_a_leak_and_a_lost_cause():
    assert all(example.leaks(example.text) for example in EXAMPLES if example.values)
    assert all(example.losses("[removed]") for example in EXAMPLES)


def test_a_text_that_another_service_wraps_loses_its_values_too():
    wrappers = [
        "Operation on target Copy1 failed: {}".format,
        "ErrorCode=SqlOperationFailed,'Type=System.Data.SqlClient.SqlException,Message={},Source=Sql,'".format,
        lambda text: json.dumps({"StatusCode": "DFExecutorUserError", "Message": text}, ensure_ascii=False),
    ]
    plain = [example for example in EXAMPLES if not example.text.startswith(("{", "<"))]

    texts = cleaned([wrap(example.text) for wrap in wrappers for example in plain], only_codes=False)

    assert [text for example, text in zip(plain * len(wrappers), texts, strict=True) if example.leaks(text)] == []


def test_cleaning_again_changes_nothing_and_codes_can_be_had_from_a_cleaned_text():
    texts, codes = cleaned(ERRORS, only_codes=False), cleaned(ERRORS, only_codes=True)

    assert cleaned(texts + codes, only_codes=False) == texts + codes
    assert cleaned(texts + codes, only_codes=True) == codes + codes


def test_an_ordinary_error_is_kept_word_for_word_and_none_stays_none(estate):
    texts = [
        "ErrorCode=SqlFailedToConnect,'Type=HybridDeliveryException,Message=Cannot open database 'sales'.,'",
        "ErrorCode=SqlOperationFailed,'Type=HybridDeliveryException,Message=A database operation failed with the "
        "following error: 'Invalid object name 'a.b'.',Source=,''Type=SqlException,Message=Stopped.,Number=208,'",
        "Operation on target Check totals failed: Failed!",
    ]

    assert stored(estate, [*texts, "", " "]) == [*texts, None, None]


def test_a_long_text_is_cut_between_words_and_a_long_traceback_keeps_its_end(estate):
    frames = '  File "job.py", line 3, in load\n    load(table)\n' * 90
    repeated = ["(", "'a ", '"', "a_", "Ab", "Ab ", "1,", "[a]", "{", "a.", "\n 1", "=", "/a", "⟧⟦"]
    texts = [
        f"{'retry now ' * 399}ftp://etl:secret-and-more@files.example.com",
        f"Traceback:\n{frames}OSError: disk is full",
    ]

    cut, traceback, *odd = stored(estate, texts + [part * 9000 for part in repeated])

    assert cut == ("retry now " * 399).strip()
    assert traceback == 'Traceback:\n  File "job.py", line 3, in load\nOSError: disk is full'
    assert all(text and len(text) <= 4000 for text in odd)


def test_the_setting_codes_keeps_nothing_but_codes_and_classes(estate):
    estate.configure(error_texts="codes")
    codes = {
        "ORA-00001: unique constraint (HR.EMP_UK) violated": "ORA-00001",
        "ErrorCode=SqlFailed,'Type=System.SqlException,Message=No table x,Number=208,'": (
            "ErrorCode=SqlFailed, Number=208, SqlException"
        ),
        "100038 (22018): Numeric value 'ORA-12345' is not recognized": "100038 (22018)",
        "[PATH_NOT_FOUND] Path does not exist: /mnt/a. SQLSTATE: 42K03": "SQLSTATE: 42K03, [PATH_NOT_FOUND]",
        "Exception: no contract for jane": "Exception",
        "It did not work": "[removed]",
    }
    estate.add(Update("u1").define({"positive": "FAIL"}).fail(violation("positive")))

    assert stored(estate, codes) == list(codes.values())
    [(rules, message)] = estate.values("dq_flow_result", "violated_expectations error_message")
    assert (rules, "[EXPECTATION_VIOLATION.VERBOSITY_ALL]" in message, "Flow" in message) == ("positive", True, False)
