"""Parquet, a batch of rows at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pressrun.model.errors import SourceError, needing_extra
from pressrun.sources.columns import Columns
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Record
from pressrun.sources.source_file import SourceFile
from pressrun.sources.typed import typed_records

with needing_extra("parquet", "reading Parquet"):
    import pyarrow
    import pyarrow.parquet

_BATCH_ROWS = 1024
_BUFFER_BYTES = 2**16


class ParquetSource:
    def __init__(self, file: SourceFile, options: SourceOptions) -> None:
        options.allow_only("a Parquet file")
        self._options = options
        self._file = file
        self.name = file.path
        self.address: str | None = options.address_of(os.path.realpath(file.path))

    def __iter__(self) -> Iterator[Record]:
        with self._open() as file:
            columns = Columns(file.schema_arrow.names, self._options, self.name)
            batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
            rows = (row for batch in batches for row in zip(*map(_values, batch.columns), strict=True))
            yield from typed_records(columns, rows)

    def count_lines(self) -> int | None:
        with suppress(SourceError), self._open() as file:
            return int(file.metadata.num_rows)
        return None

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with self._file.open() as raw:
                yield pyarrow.parquet.ParquetFile(raw, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
            raise SourceError(f"{self.name} cannot be read as Parquet: {error}") from error


def _values(column: Any) -> Any:
    kind = column.type
    if pyarrow.types.is_float32(kind):
        # Widened directly, 5.1 would become 5.099999904632568.
        column = column.cast("string").cast("float64")
    elif pyarrow.types.is_timestamp(kind) and kind.unit == "ns":
        column = column.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    elif pyarrow.types.is_nested(kind):
        return column.to_pylist(maps_as_pydicts="strict")
    return column.to_pylist()
