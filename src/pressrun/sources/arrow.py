"""Batches of Arrow columns as rows of Python values, for Parquet files and data frames."""

from collections.abc import Iterable, Iterator
from typing import Any

from pressrun.model.errors import needing_extra

with needing_extra("parquet", "reading Parquet or a data frame"):
    import pyarrow
    from pyarrow import types

BATCH_ROWS = 1024
ERRORS = (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError)


def stream_of(frame: object) -> Any:
    return pyarrow.RecordBatchReader.from_stream(frame)


def rows_of(batches: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        for start in range(0, batch.num_rows, BATCH_ROWS):
            yield from zip(*map(_values, batch.slice(start, BATCH_ROWS).columns), strict=True)


def _values(column: Any) -> Any:
    # Widened directly, a float32 of 5.1 would become 5.099999904632568. So it goes by way of its text.
    steps = [_readable(column.type, stand_in) for stand_in in (pyarrow.string(), pyarrow.float64())]
    for step in steps:
        if step != column.type:
            column = column.cast(step, safe=False)
    return column.to_pylist(maps_as_pydicts="strict") if types.is_nested(column.type) else column.to_pylist()


def _readable(kind: Any, for_float32: Any) -> Any:
    """The type with no float32 and no nanoseconds, at any depth."""

    def inner(field: Any) -> Any:
        return field.with_type(_readable(field.type, for_float32))

    if types.is_float32(kind):
        return for_float32
    if types.is_timestamp(kind) and kind.unit == "ns":
        return pyarrow.timestamp("us", kind.tz)
    if types.is_time64(kind):
        return pyarrow.time64("us")
    if types.is_duration(kind) and kind.unit == "ns":
        return pyarrow.duration("us")
    if types.is_struct(kind):
        return pyarrow.struct(map(inner, kind))
    if types.is_map(kind):
        return pyarrow.map_(kind.key_field, inner(kind.item_field), kind.keys_sorted)
    if types.is_fixed_size_list(kind):
        return pyarrow.list_(inner(kind.value_field), kind.list_size)
    if types.is_list(kind) or types.is_large_list(kind):
        return (pyarrow.list_ if types.is_list(kind) else pyarrow.large_list)(inner(kind.value_field))
    if types.is_dictionary(kind) and (values := _readable(kind.value_type, for_float32)) != kind.value_type:
        return values
    return kind
