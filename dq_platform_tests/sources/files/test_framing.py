import codecs
import contextlib
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dq_platform.errors import SourceError
from dq_platform.formats.json_documents import SAFE_DEPTH
from dq_platform.formats.records import CUT_OFF, MAX_RECORD_BYTES, NOT_JSON, NOT_TEXT, TOO_DEEP, TOO_LARGE
from dq_platform.sources.files import log_file as files
from dq_platform_tests.sources.samples import RECORDS, Reader, compact, lines


def halves(key, records):
    return [{key: records[:2]}, {key: records[2:]}]


def pages(records):
    return [{"prev_page_token": "p", "events": records[:2], "next_page_token": "n]"}, {}, {"events": records[2:]}]


def pretty(values):
    return "\n".join(json.dumps(value, indent=2) for value in values)


LAYOUTS = {
    "lines": lines,
    "lines with CRLF": lambda records: lines(records, "\r\n"),
    "lines without the last end": lambda records: lines(records).strip(),
    "lines after a BOM": lambda records: "\ufeff" + lines(records),
    "two files with BOMs joined": lambda records: f"\ufeff{lines(records[:2])}\ufeff{lines(records[2:])}",
    "records back to back": lambda records: lines(records, "") + "\n",
    "pretty records": pretty,
    "envelopes back to back": lambda records: lines(halves("records", records), ""),
    "an envelope a line": lambda records: lines(halves("records", records)),
    "an envelope among lines": lambda records: lines([records[0], {"records": records[1:3]}, records[3]]),
    "pretty envelopes with CRLF": lambda records: pretty(halves("records", records)).replace("\n", "\r\n"),
    "an array": compact,
    "a pretty array": lambda records: pretty([records]),
    "an array with a record a line": lambda records: "[\n" + ",\n".join(map(compact, records)) + "\n]\n",
    "REST pages": lambda records: lines([*pages(records), {"prev_page_token": "p"}]),
    "an array of REST pages": lambda records: compact(pages(records)),
}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@layouts
def test_a_file_cut_at_any_byte_gives_each_record_once_and_in_its_place(layout):
    content = layout(RECORDS).encode()
    for cut in range(len(content) + 1):
        reader = Reader().see(content[:cut])
        if cut < len(content):
            reader.see(content)

        assert (reader.records, list(reader.texts), reader.refused) == (RECORDS, [1, 2, 3, 4], {}), cut
        assert not reader.position.is_unfinished


@layouts
def test_a_file_that_grows_byte_by_byte_loses_nothing(layout):
    content, reader = layout(RECORDS).encode(), Reader()
    for size in range(len(content) + 1):
        reader.see(content[:size])

    assert (reader.records, reader.refused) == (RECORDS, {})


@layouts
def test_a_file_cut_inside_a_record_gives_those_before_it_and_is_known_to_be_unfinished(layout):
    content = layout(RECORDS).encode()
    reader = Reader().see(content[: content.rindex(b"size")])

    assert (reader.records, reader.position.is_unfinished) == (RECORDS[:3], True)


def test_an_array_cut_between_two_records_is_known_to_be_unfinished():
    assert Reader().see(f"[{compact(RECORDS[0])},".encode()).position.is_unfinished


@layouts
@pytest.mark.parametrize("damage", [b'"size"::', b'"size:', b'"size":{', b'"size":['])
def test_a_broken_record_does_not_take_its_neighbours_with_it(layout, damage):
    content = layout(RECORDS).encode()
    for broken in range(3):
        at = [index for index in range(len(content)) if content.startswith(b'"size":', index)][broken]
        reader = Reader().see(content[:at] + damage + content[at + len(b'"size":') :])

        whole = [json.loads(text) for text in reader.texts.values() if is_json(text)]
        assert [record for record in whole if "category" in record] == RECORDS[:broken] + RECORDS[broken + 1 :]
        assert len(whole) < len(reader.texts) + len(reader.refused)


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def test_an_envelope_that_breaks_off_is_refused_once_and_the_next_one_loads():
    first, second = map(compact, halves("records", RECORDS))
    in_a_record = Reader().see(f"{first[:-30]}\n{second}".encode())
    between_records = Reader().see(f"{first[:-2]}{second}".encode())

    assert (in_a_record.records, in_a_record.refused) == ([RECORDS[0], *RECORDS[2:]], {2: NOT_JSON})
    assert (between_records.records, between_records.refused) == (RECORDS, {3: CUT_OFF})
    assert not in_a_record.position.is_unfinished


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_cut_at_any_byte_waits_for_the_rest(encoding):
    content = lines(RECORDS[:2], "\r\n").encode(encoding)
    for cut in range(4, len(content)):
        reader = Reader().see(content[:cut]).see(content)

        assert (reader.records, reader.refused) == (RECORDS[:2], {})


def test_gzip_is_read_once_it_is_whole():
    packed = gzip.compress(codecs.BOM_UTF8 + lines(RECORDS).encode())

    with pytest.raises(SourceError, match="not written to its end"):
        Reader("log.json.gz").see(packed[:-9])
    assert Reader("log.json.gz").see(packed).records == RECORDS


def test_a_line_that_is_not_utf_8_is_refused_by_its_number_and_blank_lines_count():
    reader = Reader().see(b'\n{"n":1}\r\n\r\n{"n":"\xfc"}\n{"n":2}')

    assert (list(reader.texts), reader.refused) == ([2, 5], {4: NOT_TEXT})


@pytest.mark.parametrize("layout", [lines, compact])
@pytest.mark.parametrize("size", [MAX_RECORD_BYTES, 2 * MAX_RECORD_BYTES])
def test_a_record_over_the_size_limit_is_refused_and_the_rest_loads(layout, size):
    reader = Reader().see(layout([RECORDS[0], {"text": "x" * size}, RECORDS[1]]).encode())

    assert (reader.records, reader.refused) == (RECORDS[:2], {2: TOO_LARGE})


def test_a_record_in_a_document_may_be_nested_to_the_stated_depth_and_not_without_end():
    deep, too_deep = ('{"a":' * depth + "1" + "}" * depth for depth in (SAFE_DEPTH, 2_000_000))
    reader = Reader().see(f"[{deep},{too_deep},{compact(RECORDS[0])}]".encode())

    assert (list(reader.texts), reader.refused) == ([1, 3], {2: TOO_DEEP})


VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text('{}[],:"\\\n ü'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "records", "category"]), inner),
    max_leaves=6,
)
SOME_LAYOUT = st.sampled_from(list(LAYOUTS.values()))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(VALUES, min_size=4, max_size=4), SOME_LAYOUT, st.sets(st.integers(0, 600)), st.integers(8, 300))
def test_neither_content_nor_cuts_nor_chunk_size_change_the_records(values, layout, cuts, chunk_bytes):
    records = [{"category": "c", "value": value} for value in values]
    content, reader = layout(records).encode(), Reader()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "CHUNK_BYTES", chunk_bytes)
        for size in sorted({cut for cut in cuts if cut < len(content)} | {len(content)}):
            reader.see(content[:size])

    assert (reader.records, reader.refused) == (records, {})


NOISE = st.binary(max_size=4) | st.text('{}[],:"\\\n', max_size=4).map(str.encode)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(SOME_LAYOUT, st.integers(4, 450), st.integers(0, 30), NOISE)
def test_damage_never_loses_a_record_in_silence(layout, at, length, noise):
    content = layout(RECORDS).encode()
    damaged = content[:at] + noise + content[at + length :]
    reader = Reader().see(damaged)

    handed_over = "".join(reader.texts.values()).count('"n"')
    assert handed_over >= damaged.count(b'"n":') or reader.refused or reader.position.is_unfinished


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.sampled_from(["a.json", "a.csv", "a.csv.gz", "a.parquet", "a"]),
    st.sampled_from([b"", b"category,n\n", b"[", b'{"records":[', b"\xff\xfe", b"\x1f\x8b", b"PAR1"]),
    st.lists(NOISE, max_size=12),
)
def test_any_bytes_give_records_or_a_plain_error(name, opening, noise):
    with contextlib.suppress(SourceError):
        Reader(name).see(opening + b"".join(noise))
