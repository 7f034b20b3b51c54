"""CSV and TSV. Every cell is text, exactly as typed."""

import csv
import os
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TextIO

from pressrun.model.errors import ConfigurationError, SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.records import MAX_RECORD_BYTES, TOO_LARGE
from pressrun.sources.columns import Columns
from pressrun.sources.headers import TOTAL_ROW, HeaderFinder, is_total, repeats
from pressrun.sources.layouts import Layout, find_layout
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import BrokenRow, Record
from pressrun.sources.source_file import SourceFile
from pressrun.sources.text import TextFile

_MAX_SHIFT = 8


class DelimitedSource:
    def __init__(self, file: SourceFile, options: SourceOptions) -> None:
        options.allow_only("a CSV or TSV file", "encoding", "delimiter")
        given = options.delimiter
        self._delimiter = "\t" if given and given.lower() in ("tab", r"\t") else given
        if self._delimiter is not None and (len(self._delimiter) != 1 or self._delimiter in '"\r\n'):
            raise ConfigurationError(f"--delimiter cannot be {given!r}: give one character, or the word tab")
        self._file = TextFile(file, options.encoding)
        self._options = options
        self.name = file.path
        self.address: str | None = options.address_of(os.path.realpath(file.path))
        # The module has one limit for the whole process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        if (layout := self._layout) is None:
            return
        columns = Columns(layout.header, self._options, self.name)
        named = columns.named
        header, width, named_width = layout.header, layout.width, layout.named_width
        for line, cells in self._rows(layout):
            if line <= layout.header_line:
                continue
            if isinstance(cells, str):
                problem = 'a quoted cell has text after its closing quote: write a quote in a cell as ""'
                yield self._broken(problem, cells.replace('"', "").split(layout.delimiter), line, columns)
            elif len(cells) != width or (named_width < width and "".join(cells[named_width:]).strip()):
                amount = "few" if len(cells) < width else "many"
                problem = (
                    f"the row has too {amount} cells for the header's {named_width} columns\n"
                    f"It has {len(cells)}. A cell that holds {layout.delimiter!r} needs quotes around it."
                )
                yield self._broken(problem, cells, line, columns)
            elif is_total(cells, named):
                yield self._broken(TOTAL_ROW, cells, line, columns)
            elif not repeats(header, cells, named):
                yield columns.record(cells, line)

    def count_lines(self) -> int | None:
        return self._file.count_lines()

    @cached_property
    def _layout(self) -> Layout | None:
        layout = find_layout(self._file, self._delimiter, HeaderFinder(self._options))
        # A wrong encoding or an open quote, however far down, refuses the file before any work.
        for _ in self._rows(layout) if layout else ():
            pass
        return layout

    def _rows(self, layout: Layout) -> Iterator[tuple[int, list[str] | str]]:
        """Rows that are not blank, each with its first line. One with bad quotes comes as its text."""
        with self._file.open() as file:
            lines = _Lines(file, self.name)
            reader = csv.reader(
                lines.read(), delimiter=layout.delimiter, skipinitialspace=layout.is_spaced, strict=True
            )
            line = 1
            while True:
                try:
                    for cells in reader:
                        if cells and (cells[0].strip() or "".join(cells).strip()):
                            yield line, cells
                        line = reader.line_num + 1
                    return
                except csv.Error:
                    if reader.line_num > line:
                        raise SourceError(
                            f"{self.name} has a quote in the row at line {line} that is not closed properly, "
                            'so the rows after it cannot be told apart. Write a quote in a cell as "".'
                        ) from None
                    yield line, lines.last.removesuffix("\n")
                    line += 1

    def _broken(self, problem: str, cells: list[str], line: int, columns: Columns) -> BrokenRow:
        layout = self._layout
        assert layout is not None
        position = columns.position_of(self._options.group_by)
        values = () if position is None else _shifted_values(cells, position, layout)
        text = layout.delimiter.join(cells)
        return BrokenRow(message=problem, text=text, source_line=line, group_values=tuple(values))


class _Lines:
    def __init__(self, file: TextIO, name: str) -> None:
        self._file = file
        self._name = name
        self.last = ""

    def read(self) -> Iterator[str]:
        for number, line in enumerate(iter(partial(self._file.readline, MAX_RECORD_BYTES + 1), ""), 1):
            if len(line) > MAX_RECORD_BYTES:
                raise SourceError(f"{self._name} cannot be read at line {number}: {TOO_LARGE}")
            self.last = line
            yield line


def _shifted_values(cells: list[str], position: int, layout: Layout) -> Iterator[str]:
    """What the cell for a column may be, if cells before it were lost or split, or it was split itself."""
    yield cells[position] if position < len(cells) else ""
    extra = max(len(cells) - layout.width, len(cells) > layout.named_width)
    lost = max(layout.width - len(cells), 0)
    yield from cells[max(position - lost, 0) : position]
    last = position + min(extra, _MAX_SHIFT)
    for start in range(position, last + 1 if position or not cells[0].strip() else 1):
        for end in range(start, last + 1):
            yield layout.delimiter.join(cells[start : end + 1])
