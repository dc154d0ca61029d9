import hashlib
import json
import math
import struct
from datetime import datetime
from random import Random

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.canonical import canonical_json, comparison_key, digest_of, manifest_digest

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

ascii_text = st.text(st.characters(max_codepoint=127), max_size=6)
any_text = st.text(st.characters() | st.sampled_from("\ud800\ue000\uffff\U00010000\u2028é"), max_size=4)
plain_leaves = st.booleans() | st.integers(-(10**9), 10**9) | st.floats(0.001, 1000) | ascii_text
any_leaves = plain_leaves | st.none() | st.integers() | st.floats() | any_text


def trees(leaves, keys):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4), max_leaves=8
    )


def outcome(function, value):
    try:
        return function(value)
    except ValueError:
        return "refused"


def assert_agrees(value):
    assert outcome(canonical_json, value) == outcome(rfc8785.dumps, value), repr(value)


@seeded
@given(trees(any_leaves, ascii_text | any_text))
def test_any_json_value_agrees_with_the_library(value):
    assert_agrees(value)


@seeded
@given(trees(plain_leaves, ascii_text))
def test_values_that_mostly_take_the_fast_path_agree_with_the_library(value):
    assert_agrees(value)


def test_floats_of_every_magnitude_agree_with_the_library():
    random = Random(0)
    numbers = [struct.unpack("d", random.randbytes(8))[0] for _ in range(5000)]
    for exponent in range(-324, 310):
        power = float(f"1e{exponent}")
        numbers += [power, math.nextafter(power, 0), math.nextafter(power, math.inf)]
    for exponent in range(-9, 24):
        numbers += [float(f"{random.uniform(1, 10):.{count % 18}f}e{exponent}") for count in range(180)]
    numbers += [2.0**exponent + half for exponent in range(-30, 75) for half in (0, 0.25, 0.5)]
    for number in numbers:
        # One number to a document: a second could send both down the slow path and hide a difference.
        for value in (number, {"a": -number}, [True, number, True]):
            assert_agrees(value)


def test_integers_near_each_limit_agree_with_the_library():
    for limit in (10**15, 2**53, 10**16, 2**63, 2**64, 10**30):
        for number in range(limit - 2, limit + 3):
            assert_agrees(number)
            assert_agrees({"a": -number})


def test_every_low_character_is_escaped_and_ordered_as_the_library_does():
    for code in range(0x100):
        assert_agrees({chr(code): chr(code), "A": 1, "a": 2, "": 3})


def test_an_ordinary_manifest_never_reaches_the_library(monkeypatch):
    monkeypatch.delattr(rfc8785, "dumps")
    assert (
        canonical_json({"score": 0.651831, "ms": 0.008433, "ns": 8433}) == b'{"ms":0.008433,"ns":8433,"score":0.651831}'
    )


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([8.0, -0.0, 5e-05, 1e-7, 1e20, 1e21], "[8,0,0.00005,1e-7,100000000000000000000,1e+21]"),
        (
            {"\uffff": 1, "\U00010000": 2, "b": None, "B": "\n\x1f"},
            '{"B":"\\n\\u001f","b":null,"\U00010000":2,"\uffff":1}',
        ),
    ],
)
def test_known_spellings(value, text):
    assert canonical_json(value) == text.encode()


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 2**53, "\ud800", {1: 2}, datetime(2026, 1, 1)])
def test_a_value_without_a_canonical_form_is_refused(value):
    with pytest.raises(ValueError):
        canonical_json({"a": [value]})


def test_pinned_digests():
    manifest = {"apiVersion": "v", "kind": "K", "metadata": {"name": "a"}, "spec": {"ms": 8.0}}
    assert digest_of({}) == "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
    assert manifest_digest(manifest) == "sha256:bb5d20aa4b216c80c08bea63d3cdd45322abcca98a69f0a7a3a7947fe554c0e2"
    assert manifest_digest(manifest | {"metadata": {"name": "b"}}) == manifest_digest(manifest)


def test_the_comparison_key_hashes_the_documented_object():
    def sha256(text):
        return "sha256:" + hashlib.sha256(text.encode()).hexdigest()

    parts = {"operation": "o", "workload": "w", "protocol": "p", "environment": "e"}
    hashed = parts | {"v": 1, "metric": "latency:mean:ns", "correctness": sha256('{"correctness":{"comparator":"c"}}')}
    expected = sha256(json.dumps(hashed, sort_keys=True, separators=(",", ":")))
    assert comparison_key(**parts, correctness={"comparator": "c"}) == expected
