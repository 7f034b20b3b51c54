"""JSON Lines in UTF-8, from a file or from standard input."""

import os
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from pressrun.model.errors import RenderManifestError, SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.records import MAX_RECORD_BYTES, TOO_LARGE, parse_record
from pressrun.sources.records import Record

_KEPT_OF_OVERSIZE_CHARACTERS = 1000


class JsonLinesSource:
    def __init__(self, path: str) -> None:
        if path != "-" and not os.path.exists(path):
            raise SourceError(f"the source {path} does not exist")
        if os.path.isdir(path):
            raise SourceError(f"the source {path} is a folder")
        self._path = path
        self.name = "standard input" if path == "-" else path
        self.address = os.path.realpath(path) if path != "-" and os.path.isfile(path) else None

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        try:
            with self._open() as file:
                yield from self._read(file)
        except OSError as error:
            raise SourceError(f"{self.name} cannot be read: {error.strerror}") from error

    def count_lines(self) -> int | None:
        if self.address is None:
            return None
        with open(self.address, "rb") as file:
            return sum(block.count(b"\n") for block in iter(partial(file.read, 2**20), b"")) or None

    def _open(self) -> TextIO:
        # Bytes that are not UTF-8 pass through, so that they spoil their own line only.
        is_stdin = self._path == "-"
        return open(
            0 if is_stdin else self._path,
            encoding="utf-8-sig",
            errors="surrogateescape",
            closefd=not is_stdin,
        )

    def _read(self, file: TextIO) -> Iterator[Record | UnreadableRecord]:
        read_line = partial(file.readline, MAX_RECORD_BYTES + 1)
        for number, line in enumerate(iter(read_line, ""), 1):
            if number == 1 and "\0" in line[:4]:
                raise SourceError(f"{self.name} is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
            text = line.removesuffix("\n")
            if len(text) > MAX_RECORD_BYTES:
                while line and not line.endswith("\n"):
                    line = read_line()
                kept = text[:_KEPT_OF_OVERSIZE_CHARACTERS]
                yield UnreadableRecord(message=TOO_LARGE, text=kept, source_line=number)
                continue
            # Files that were joined together have byte-order marks in the middle.
            if text := text.removeprefix("\ufeff").strip():
                try:
                    yield Record(parse_record(text.encode(errors="surrogateescape")), number)
                except RenderManifestError as error:
                    yield UnreadableRecord(message=str(error), text=text, source_line=number)
