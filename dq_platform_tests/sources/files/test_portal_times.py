import json

import pytest

from dq_platform.errors import SourceError
from dq_platform.sources.files.csv_rows import csv_records


def read(*cells, zone="UTC"):
    text = f"Category,TimeGenerated [{zone}]\n" + "".join(f'PipelineRuns,"{cell}"\n' for cell in cells)
    [(records, _, _)] = csv_records(text.encode(), ["Category", "TimeGenerated"])
    return [json.loads(record)["TimeGenerated"].removesuffix("+00:00") for record in records.texts.to_pylist()]


@pytest.mark.parametrize(
    "cells",
    [
        ("12/11/2026, 12:05:00.250 AM", "12/13/2026, 9:05:00 PM"),
        ("12/11/2026 12:05:00.250\u202fAM", "12/13/2026 21:05"),
        ("11/12/2026, 12:05:00.250 a.m.", "13/12/2026, 9:05:00.000 p.\xa0m."),
        ("11-12-2026 00:05:00,250", "13-12-2026 21:05:00,000"),
        ("11.12.2026 0.05.00,250", "13. 12. 2026 21.05.00"),
        ("2026/12/11 0:05:00.250", "2026-12-13, 9:05:00 p.m."),
    ],
)
def test_one_date_proves_the_order_of_all_in_its_file(cells):
    assert read(*cells) == ["2026-12-11T00:05:00.250000", "2026-12-13T21:05:00"]


def test_dates_that_have_one_reading_need_no_proof():
    assert read("5/5/2026, 12:00:00 PM", "1/1/1601, 12:00:00 AM") == ["2026-05-05T12:00:00", "1601-01-01T00:00:00"]
    assert read("11.12.2026, 21:00:00") == ["2026-12-11T21:00:00"]
    assert read("2026-12-11T21:00:00+01:00", zone="Local Time") == ["2026-12-11T21:00:00+01:00"]


@pytest.mark.parametrize(
    ("cells", "zone", "cause"),
    [
        (["5/5/2026, 9:00:00 PM", "11/12/2026, 9:00:00 PM"], "UTC", "such as 11/12/2026 in row 3. Export a period"),
        (["13/12/2026 9:00", "12/14/2026 9:00"], "UTC", r"13/12/2026 in row 2\) .* \(12/14/2026 in row 3"),
        (["13/12/2026, 9:00:00 PM"], "Local Time", "display time zone to UTC"),
        (["2026-12-13 21:00:00"], "Pacific Time (US & Canada)", "display time zone to UTC"),
    ],
)
def test_a_file_whose_times_have_two_readings_is_refused_with_the_cause(cells, zone, cause):
    with pytest.raises(SourceError, match=cause):
        read(*cells, zone=zone)
