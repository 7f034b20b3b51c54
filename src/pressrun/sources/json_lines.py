"""JSON Lines, from a file or from standard input."""

import os
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from pressrun.model.errors import RenderManifestError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.records import MAX_RECORD_BYTES, TOO_LARGE, parse_record
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Record
from pressrun.sources.source_file import SourceFile
from pressrun.sources.text import TextFile

_KEPT_OF_OVERSIZE_CHARACTERS = 1000


class JsonLinesSource:
    def __init__(self, file: SourceFile, options: SourceOptions) -> None:
        options.allow_only("JSON Lines", "encoding")
        self._file = TextFile(file, options.encoding)
        self.name = self._file.name
        self.address = options.address_of(os.path.realpath(file.path)) if file.is_plain else None

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        # Bytes that are not text pass through, so that they spoil their own line only.
        with self._file.open(errors="surrogateescape") as file:
            yield from self._read(file)

    def count_lines(self) -> int | None:
        return self._file.count_lines() if self.address else None

    def _read(self, file: TextIO) -> Iterator[Record | UnreadableRecord]:
        read_line = partial(file.readline, MAX_RECORD_BYTES + 1)
        for number, line in enumerate(iter(read_line, ""), 1):
            text = line.removesuffix("\n")
            if len(text) > MAX_RECORD_BYTES:
                while line and not line.endswith("\n"):
                    line = read_line()
                kept = text[:_KEPT_OF_OVERSIZE_CHARACTERS]
                yield UnreadableRecord(message=TOO_LARGE, text=kept, source_line=number)
                continue
            # Files that were joined together have byte-order marks in the middle.
            if text := text.removeprefix("\ufeff").strip():
                yield json_record(text, number)


def json_record(text: str, line: int) -> Record | UnreadableRecord:
    try:
        return Record(parse_record(text.encode(errors="surrogateescape")), line)
    except RenderManifestError as error:
        return UnreadableRecord(message=str(error), text=text, source_line=line)
