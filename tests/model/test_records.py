import enum
import json
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from world import job

import pressrun
from pressrun import RenderManifest, RenderManifestError, UnreadableRecord
from pressrun.model.records import MAX_NESTING, MAX_RECORD_BYTES, encode_record, parse_record
from pressrun.sources.opening import open_source

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
RECORDS = st.dictionaries(st.text(), VALUES, max_size=4)


def read(content):
    Path("in.jsonl").write_bytes(content)
    return [
        (item.source_line, item.message if isinstance(item, UnreadableRecord) else item.fields)
        for item in open_source("in.jsonl")
    ]


@given(RECORDS, st.booleans())
def test_a_record_comes_through_unchanged_and_key_order_is_no_difference(record, as_ascii):
    parsed = parse_record(json.dumps(record, ensure_ascii=as_ascii).encode())
    for_template, for_digest = encode_record(parsed)
    assert json.dumps(json.loads(for_template)) == json.dumps(record)
    assert encode_record(dict(reversed(record.items())))[1] == for_digest


@given(RECORDS, st.none() | st.text(), st.booleans())
def test_a_manifest_survives_json(data, key, overwrite):
    output = pressrun.OutputObjectKey("file", "/srv/out", "a/b.pdf")
    manifest = RenderManifest(
        job_id="j", template="t", data=data, output=output, idempotency_key=key, overwrite=overwrite
    )
    assert RenderManifest.from_json(manifest.to_json()) == manifest


def test_a_manifest_may_name_its_output_as_text_and_is_frozen():
    manifest = RenderManifest.from_json(
        '{"job_id": "j", "template": "t", "data": {}, "output": "s3://b/a/c.pdf"}'
    )
    assert manifest.output == pressrun.OutputObjectKey("s3", "b", "a/c.pdf")
    with pytest.raises(AttributeError):
        job("a").overwrite = True


@pytest.mark.parametrize(
    ("number", "value"),
    [
        ("9223372036854775807", 2**63 - 1),
        ("9223372036854775808", "9223372036854775808"),
        ("-9223372036854775809", "-9223372036854775809"),
        ("5.10", 5.1),
        ("0.30000000000000004", 0.30000000000000004),
        ("12345678.123456789012", "12345678.123456789012"),
        ("1e400", "1e400"),
        ("1E-400", "1E-400"),
        ("9" * 5000, "9" * 5000),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_number_that_64_bits_would_change_becomes_text(number, value):
    assert parse_record(f'{{"a": [{number}]}}'.encode()) == {"a": [value]}


def test_python_values_that_are_not_plain_json():
    class Colour(enum.Enum):
        RED = "red"

    class Price(float):
        pass

    record = MappingProxyType(
        {"id": UUID(int=1), "c": Colour.RED, "p": Price(1.5), "t": (1, None), "m": MappingProxyType({})}
    )
    assert json.loads(encode_record(record)[0]) == {
        "id": str(UUID(int=1)),
        "c": "red",
        "p": 1.5,
        "t": [1, None],
        "m": {},
    }
    with pytest.raises(RenderManifestError, match="'total' is nan"):
        encode_record({"total": float("nan")})
    with pytest.raises(RenderManifestError, match="'total' is NaN"):
        encode_record({"total": Decimal("NaN")})
    assert encode_record({"tags": set("zebra")})[1] == b'{"tags":["a","b","e","r","z"]}'


def test_nesting_is_limited():
    def nested(levels):
        return parse_record(b'{"a":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}")

    assert encode_record(nested(MAX_NESTING))
    for levels in (MAX_NESTING + 1, 100_000):
        with pytest.raises(RenderManifestError, match="64 levels"):
            encode_record(nested(levels))
    cycle = {}
    cycle["a"] = cycle
    with pytest.raises(RenderManifestError, match="64 levels"):
        encode_record(cycle)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_files_as_people_save_them(end):
    lines = [b'\xef\xbb\xbf{"a": 1}', b"", b" \t", '\ufeff {"a": "x\u2028y"} '.encode()]
    assert read(end.join(lines)) == [(1, {"a": 1}), (4, {"a": "x\u2028y"})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"a": 1', "not valid JSON"),
        (b"[1]", "must be a JSON object"),
        (b'{"a": NaN}', "NaN"),
        (b'{"a": 1, "b": {"c": 1, "c": 2}}', "'c' appears twice"),
        (b'{"a": 1, "a": "\\u003a"}', "'a' appears twice"),
        (b'{"a": "Zo\xeb"}', "not UTF-8"),
        (b'{"a": "' + b"x" * 2 * MAX_RECORD_BYTES + b'"}', "16 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_line_spoils_only_itself(line, cause):
    first, bad, last = read(b'{"a": 1}\n' + line + b'\n{"a": 3}\n')
    assert (first, bad[0], last) == ((1, {"a": 1}), 2, (3, {"a": 3}))
    assert cause in bad[1]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_unicode_reads_as_utf_8_does(encoding):
    assert read('{"a": "ë"}\n'.encode(encoding)) == [(1, {"a": "ë"})]
