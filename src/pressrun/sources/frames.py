"""A data frame of pandas, Polars, Arrow or any other library that offers Arrow's stream interface."""

import re
from collections.abc import Iterator, Sized
from itertools import count
from operator import add
from typing import Any

from pressrun.model.errors import SourceError
from pressrun.model.python_records import plain_value
from pressrun.sources import arrow
from pressrun.sources.columns import Columns
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Record
from pressrun.sources.typed import typed_records

# An index with no name only numbers the rows, and would make a record differ once its frame is filtered.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class FrameSource:
    name = "the data frame"

    def __init__(self, frame: Any, options: SourceOptions) -> None:
        self._frame, self._options = frame, options
        # A reader of batches has no length, and can be read only once.
        self.address = options.address_of("a data frame") if isinstance(frame, Sized) else None

    def __iter__(self) -> Iterator[Record]:
        try:
            batches = arrow.stream_of(self._frame)
            for column in batches.schema:
                if "pandas.period" in str(column.type):  # Its values would be counts of periods since 1970.
                    raise TypeError(f"the column {column.name!r} holds periods: convert it with astype(str)")
            header = ["" if _UNNAMED_INDEX.fullmatch(name) else name for name in batches.schema.names]
            rows = map(plain_value, arrow.rows_of(batches))
            # pandas hands over an index of evenly spaced numbers as a note, not as a column.
            for index in (batches.schema.pandas_metadata or {}).get("index_columns", ()):
                if isinstance(index, dict) and index["name"] and str(index["name"]) not in header:
                    header.append(str(index["name"]))
                    rows = map(add, rows, ([n] for n in count(index["start"], index["step"])))
            yield from typed_records(Columns(header, self._options, self.name), rows)
        except (*arrow.ERRORS, TypeError) as error:
            raise SourceError(f"{self.name} cannot be read: {error}") from error

    def count_lines(self) -> int | None:
        return len(self._frame) if self.address else None
