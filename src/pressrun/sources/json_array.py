"""A .json file: an array of records, read one at a time. Objects with no array around them will do too.

ijson gives no line numbers, and changes a repeated field or half of a surrogate pair without a word.
"""

import json
import os
import re
from collections.abc import Iterator
from typing import TextIO

from pressrun.model.errors import SourceError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.records import MAX_NESTING, MAX_RECORD_BYTES, TOO_LARGE
from pressrun.sources.json_lines import json_record
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Record
from pressrun.sources.source_file import SourceFile
from pressrun.sources.text import BLOCK_CHARACTERS, TextFile

_SPACE = re.compile(r"[ \t\n]*")
# It only finds where a value ends, so numbers of any size may stay text.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).raw_decode


class JsonArraySource:
    def __init__(self, file: SourceFile, options: SourceOptions) -> None:
        options.allow_only("a JSON file", "encoding")
        self._file = TextFile(file, options.encoding)
        self._is_checked = False
        self.name = file.path
        self.address: str | None = options.address_of(os.path.realpath(file.path))

    def __iter__(self) -> Iterator[Record | UnreadableRecord]:
        if not self._is_checked:
            # After a syntax error no later record can be found, so the file is refused before any work.
            for _ in self._values():
                pass
            self._is_checked = True
        for text, line in self._values():
            yield json_record(text, line)

    def count_lines(self) -> int | None:
        return self._file.count_lines()

    def _values(self) -> Iterator[tuple[str, int]]:
        with self._file.open() as file:
            window = _Window(file, self.name)
            if not window.take("["):
                while window.peek():
                    yield window.value()
                return
            while not window.take("]"):
                yield window.value()
                if not window.take(",") and window.peek() != "]":
                    raise window.error("a comma or ] must follow a record")
            if window.peek():
                raise window.error("text follows the end of the array")


class _Window:
    """The part of the file that is being read."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file = file
        self._name = name
        self._text = ""
        self._at = 0
        self._line = 1

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end of the file."""
        while (character := self._text[self._at : self._at + 1]) in " \t\n":
            if character and (space := _SPACE.match(self._text, self._at)):
                self._move_to(space.end())
            elif not self._read_more():
                break
        return character

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> tuple[str, int]:
        self.peek()
        while True:
            try:
                end = _decode(self._text, self._at)[1]
            except RecursionError:
                raise self.error(f"it is nested deeper than the limit of {MAX_NESTING} levels") from None
            except json.JSONDecodeError as error:
                # A value that the window cuts short fails in its last token, or in a string left open.
                is_cut = len(self._text) - error.pos < 16 or error.msg.startswith("Unterminated")
                if not (is_cut and self._read_more()):
                    self._move_to(error.pos)
                    raise self.error(error.msg.removesuffix(" starting at").lower()) from None
            else:
                # A number may go on past the window.
                if len(self._text) - end > 2 or not self._read_more():
                    found = self._text[self._at : end], self._line
                    self._move_to(end)
                    return found

    def error(self, problem: str) -> SourceError:
        return SourceError(f"{self._name} cannot be read as JSON at line {self._line}: {problem}")

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        unread = len(self._text) - self._at
        if unread > MAX_RECORD_BYTES:
            raise self.error(TOO_LARGE)
        if more := self._file.read(max(BLOCK_CHARACTERS, unread)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
