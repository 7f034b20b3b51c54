"""Parquet, a batch of rows at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pressrun.model.errors import SourceError, needing_extra
from pressrun.sources import arrow
from pressrun.sources.columns import Columns
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Record
from pressrun.sources.source_file import SourceFile
from pressrun.sources.typed import typed_records

with needing_extra("parquet", "reading Parquet"):
    import pyarrow.parquet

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
            batches = file.iter_batches(arrow.BATCH_ROWS, use_threads=False)
            yield from typed_records(columns, arrow.rows_of(batches))

    def count_lines(self) -> int | None:
        with suppress(SourceError), self._open() as file:
            return int(file.metadata.num_rows)
        return None

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with self._file.open() as raw:
                yield pyarrow.parquet.ParquetFile(
                    raw,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                    # As nanoseconds, the timestamps of Spark and Hive would wrap around beyond the year 2262.
                    coerce_int96_timestamp_unit="us",
                )
        except arrow.ERRORS as error:
            raise SourceError(f"{self.name} cannot be read as Parquet: {error}") from error
