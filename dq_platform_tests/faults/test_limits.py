import gzip
import io
import sys
import zipfile

import pytest

from dq_platform_tests.faults import child

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
MB = 2**20


def aliases_upon_aliases():
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 30}]\n" for n in range(9))


def swollen_workbook():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/sharedStrings.xml", bytes(129 * MB))
    return content.getvalue()


CASES = {
    "a large record": ("adf/a.json", lambda: f'{{"a": 1}}\n{{"a": "{"x" * 40 * MB}"}}\n', "16 MiB"),
    "a deep record": ("adf/a.json", lambda: '[{"a": ' + "[" * 2_000_000 + "]" * 2_000_000 + "}]", "nested"),
    "a swollen gzip file": ("adf/a.json.gz", lambda: gzip.compress(b" " * 4 * MB) * 1024, "512 MiB"),
    "a large registry": ("rules.csv", lambda: "x" * 33 * MB, "larger than 32 MB"),
    "a long registry": ("rules.csv", lambda: "rule_id,dataset,expectation\n" + "a,b,c\n" * 4 * MB, "100,000 rows"),
    "a wide registry": ("rules.csv", lambda: "rule_id,dataset,expectation" + ",x" * 4 * MB, "200 columns"),
    "a deep registry": ("rules.yaml", lambda: "- " * MB, "20 levels"),
    "a swollen workbook": ("rules.xlsx", swollen_workbook, "128 MB"),
    "large settings": ("dq_platform.yaml", lambda: "#" * 2 * MB, "larger than 1 MB"),
    "deep settings": ("dq_platform.yaml", lambda: "- " * 400_000, "20 levels"),
    "settings of aliases": ("dq_platform.yaml", aliases_upon_aliases, "100,000 values"),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_past_a_limit_is_refused_by_name_under_a_cap_on_memory(estate, case):
    name, content, words = CASES[case]
    (estate.folder / name).unlink(missing_ok=True)
    estate.append(name, content())

    assert words in child.read_file(estate, name)
