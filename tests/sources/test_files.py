"""The one way in for files: compression, encodings, JSON layouts and limits."""

import gzip
import json
import tracemalloc

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.errors import BadDocumentError, LimitError
from schemas.limits import MAX_FILE_BYTES, MAX_REPLY_BYTES
from sources.files.document import Document
from tests.support.documents import SAVED_FORMS, document_of
from tests.support.kernelindex import json_lines

ROWS = [{"name": "café – “one”", "n": -1.5e-7, "ok": True}, {"name": "two\n]", "n": None}]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


def values_of(content):
    return [item.value for item in document_of(content).items()]


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize(
    "text",
    [
        json_lines(ROWS),
        json.dumps(ROWS, ensure_ascii=False),
        json.dumps(ROWS, ensure_ascii=False, indent=2),
        "".join(json.dumps(row, ensure_ascii=False, indent=2) for row in ROWS),
    ],
    ids=["lines", "array", "pretty array", "side by side"],
)
def test_every_saved_form_gives_the_same_values(form, text):
    assert values_of(SAVED_FORMS[form](text)) == ROWS


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(JSON_VALUES, max_size=4), st.sampled_from([None, 1]))
def test_an_array_gives_its_elements(values, indent):
    assert values_of(json.dumps(values, indent=indent)) == values


def test_joined_files_and_padding_are_read():
    marked = [json.dumps(row).encode("utf-8-sig") for row in ROWS]
    skippable_frame = b"\x50\x2a\x4d\x18\x02\0\0\0ab"
    assert values_of(b"".join(marked)) == ROWS
    assert values_of(gzip.compress(json_lines(ROWS).encode()) + bytes(9000)) == ROWS
    assert values_of(zstandard.compress(json_lines(ROWS).encode()) + bytes(9000)) == ROWS
    assert values_of(skippable_frame + zstandard.compress(json_lines(ROWS).encode())) == ROWS


@pytest.mark.parametrize("padding", [0, 1, 300_000], ids=["short", "odd", "late"])
@pytest.mark.parametrize("name", ["é", "Ægir Þór", "xXÀÉÎÕÜXx", "ªº«»¿¡", "张伟", "Иван", "🔥🔥🔥", "¯_(ツ)_/¯"])
def test_no_name_is_garbled(name, padding):
    text = json.dumps(["a" * padding, name], ensure_ascii=False)
    for form, save in SAVED_FORMS.items():
        if form != "windows-1252" or max(name) <= "ÿ":
            assert values_of(save(text))[1] == name, form


def test_utf8_with_a_stray_byte_is_refused_rather_than_garbled():
    with pytest.raises(BadDocumentError, match="line 2: byte 0xe9 is not valid in UTF-8"):
        values_of('{"a": "éé"}\n'.encode() + '{"a": "é"}\n'.encode("cp1252"))


def test_items_know_their_place():
    items = document_of(b'\r\n{"a": 1}\r\n\r\n[1,\r\n 2]').items()
    assert [item.where for item in items] == ["line 2", "line 4, item 1", "line 5, item 2"]


@pytest.mark.parametrize("form", ["utf-8", "utf-16-le with a mark", "gzip", "zstd"])
def test_a_file_cut_anywhere_is_called_truncated(form):
    raw = SAVED_FORMS[form](json.dumps([*ROWS, float("-inf"), 12.5], ensure_ascii=False)[:-1] + ', "\\ud83d\\ude00"]')
    for size in range(4, len(raw)):
        with pytest.raises(BadDocumentError, match="truncated"):
            values_of(raw[:size])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (gzip.compress(b""), "empty"),
        (b'{"a": 1}\n{"a": oops}\n{"a": 3}', "line 2: invalid JSON: expecting value at 'oops"),
        (b"[1\n2]", "line 2: invalid JSON: expecting ','"),
        (b"[1,]", "line 1: invalid JSON"),
        (b'{}\n{"b": {"a": 1, "a": 2}}', "line 2: ambiguous JSON: an object has the key 'a' twice"),
        (b"[" + b"1" * 5000 + b"]", "line 1: invalid JSON: a number is too long"),
        (gzip.compress(b"[1]")[:-8] + b"12345678", "the gzip data is damaged"),
        (zstandard.compress(b"[1]") + b"trailing text", "the zstd data is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(content, message):
    with pytest.raises(BadDocumentError, match=message):
        values_of(content)


def test_a_key_repeated_with_one_value_is_not_ambiguous():
    assert values_of('{"a": [1], "a": [1]}') == [{"a": [1]}]


def test_paths_with_spaces_and_accents_and_missing_ones(tmp_path):
    path = tmp_path / "mes données.txt"
    with pytest.raises(BadDocumentError, match="cannot be read: No such file"):
        Document.of_path(path).text()
    path.write_bytes(b"one\r\ntwo")
    assert Document.of_path(path).text() == "one\ntwo"


@pytest.mark.parametrize(("opener", "closer"), [("[", "]"), ('{"a":', "}")])
def test_the_depth_limit_is_exact(opener, closer):
    assert len(values_of(opener * 64 + "1" + closer * 64)) == 1
    for depth in (65, 100_000):
        with pytest.raises(LimitError, match="limit of 64 levels"):
            values_of(opener * depth + "1" + closer * depth)


def test_one_value_or_page_has_the_limit_of_a_reply():
    assert len(values_of(b'"%b"' % (b"a" * (MAX_REPLY_BYTES - 2)))[0]) == MAX_REPLY_BYTES - 2
    too_long = document_of(b'"%b"' % (b"a" * (MAX_REPLY_BYTES - 1)))
    with pytest.raises(LimitError, match=r"line 1: .* 32 MiB"):
        list(too_long.items())
    with pytest.raises(LimitError, match="32 MiB"):
        too_long.text()


def test_an_array_may_be_larger_than_a_reply():
    packed = zstandard.compress(b"[" + b",".join([b'"%b"' % (b"a" * 100_000)] * 400) + b"]")
    assert [len(value) for value in values_of(packed)] == [100_000] * 400


def test_a_file_past_the_limit_is_refused_in_little_memory():
    bomb = zstandard.compress(b"[") + zstandard.compress(b" " * 2**26) * (MAX_FILE_BYTES // 2**26)
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="2 GiB"):
            values_of(bomb)
        assert tracemalloc.get_traced_memory()[1] < MAX_REPLY_BYTES
    finally:
        tracemalloc.stop()
