"""Data frames, dataclasses, Pydantic models and NumPy values as records."""

import dataclasses
import json
from collections import namedtuple
from datetime import date
from decimal import Decimal

import numpy
import pandas
import polars
import pyarrow
import pydantic
import pytest
from pdfs import text_of, write
from reading import fields_of

import pressrun
from pressrun.model.python_records import as_record
from pressrun.model.records import encode_record

COLUMNS = {"Id": [1, 2], "due": [5.1, float("nan")], "day": [date(2027, 1, 31), None], "tags": [["a"], []]}
ROWS = [
    {"id": 1, "due": 5.1, "day": "2027-01-31", "tags": ["a"]},
    {"id": 2, "due": None, "day": None, "tags": []},
]


def as_json(value):
    return json.loads(encode_record(as_record(value))[0])


@pytest.mark.parametrize(
    "make", [pandas.DataFrame, polars.DataFrame, pyarrow.table, lambda data: pyarrow.table(data).to_reader()]
)
def test_every_frame_gives_the_same_records(make):
    assert fields_of(make(COLUMNS)) == ROWS


def test_an_index_counts_only_if_it_has_a_name():
    frame = pandas.DataFrame({"id": [1, 2, 3, 4], "paid": pandas.to_datetime([None] * 4)})
    assert fields_of(frame[frame.id != 2])[1] == {"id": 3, "paid": None}
    assert fields_of(frame.set_index("id"))[0] == {"id": 1, "paid": None}


def test_a_column_of_mixed_types_is_refused_by_name():
    with pytest.raises(pressrun.SourceError, match="column code"):
        fields_of(pandas.DataFrame({"code": [1, "a"]}))


def test_periods_are_not_taken_for_their_count():
    with pytest.raises(pressrun.SourceError, match="'month' holds periods"):
        fields_of(pandas.DataFrame({"month": pandas.period_range("2027-01", periods=2, freq="M")}))


def test_objects_are_records():
    @dataclasses.dataclass
    class Line:
        price: Decimal

    class Invoice(pydantic.BaseModel):
        day: date
        lines: list[Line]
        rate: float

    expected = {"day": "2027-01-31", "lines": [{"price": "5.10"}], "rate": None}
    values = {"day": date(2027, 1, 31), "lines": [Line(Decimal("5.10"))], "rate": float("nan")}
    kinds = (dict, Invoice, dataclasses.make_dataclass("Invoice", values), namedtuple("Invoice", values))
    assert [as_json(kind(**values)) for kind in kinds] == [expected] * 4
    assert "not int" in fields_of([7])[0]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (numpy.int64(7), 7),
        (numpy.bool_(True), True),
        (numpy.str_("a"), "a"),
        (numpy.array([[5.1, numpy.nan]], "float32"), [[5.1, None]]),
        (numpy.datetime64("2027-01-31"), "2027-01-31"),
        (numpy.datetime64("2027-01-31T12:00", "ns"), "2027-01-31T12:00:00"),
        (numpy.datetime64("NaT", "ns"), None),
        (pandas.Timestamp("2027-01-31"), "2027-01-31T00:00:00"),
        (pandas.NaT, None),
        (pandas.NA, None),
    ],
    ids=repr,
)
def test_values_of_numpy_and_pandas(value, expected):
    assert as_json({"value": value}) == {"value": expected}


def test_a_single_record_may_be_any_of_them():
    class Model(pydantic.BaseModel):
        id: int
        due: float

    values = {"id": numpy.int8(7), "due": numpy.nan}
    records = [
        values,
        Model(**values),
        dataclasses.make_dataclass("Row", values)(**values),
        namedtuple("Row", values)(**values),
        pandas.Series(values, dtype=object),
    ]
    path = write("t.typ", '#let r = json("data.json")\n#r.id #repr(r.due)')
    template = pressrun.Template(path)
    with pressrun.Press(template=path, out="out", name="{id}.pdf", workers=0) as press:
        for record in records:
            assert text_of(template.render(record)) == text_of(press.render(record)) == "7 none"
        assert [press.submit(record).idempotent_reuse for record in records] == [False] + [True] * 4
