"""A text file in the encoding that its byte-order mark or --encoding gives, or else in UTF-8."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TextIO

from pressrun.model.errors import ConfigurationError, SourceError

BLOCK_CHARACTERS = 2**16
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class TextFile:
    def __init__(self, path: str, encoding: str | None) -> None:
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ConfigurationError(
                f"--encoding {encoding!r} is unknown. Some are: utf-8, cp1252, cp1251, shift_jis, utf-16-le."
            ) from None
        self._path = path
        self._encoding = encoding
        self.name = "standard input" if path == "-" else path

    @contextmanager
    def open(self, errors: str = "strict") -> Iterator[TextIO]:
        """Every line end reads as a line feed, inside quoted cells too."""
        is_stdin = self._path == "-"
        try:
            with open(0 if is_stdin else self._path, "rb", closefd=not is_stdin) as raw:
                start = raw.peek(4)[:4]
                marked = (name for mark, name in _MARKS.items() if start.startswith(mark))
                encoding = next(marked, self._encoding)
                if encoding is None and b"\0" in start:
                    raise SourceError(
                        f"{self.name} is not UTF-8 text. If it is UTF-16, add --encoding utf-16-le."
                    )
                with io.TextIOWrapper(raw, encoding or "utf-8", errors) as file:
                    yield file
        except OSError as error:
            raise SourceError(f"{self.name} cannot be read: {error.strerror}") from error
        except UnicodeError:
            place = self._place_of_bad_bytes() if errors == "strict" else ""
            raise SourceError(
                f"{self.name} is not {(encoding or 'utf-8').removesuffix('-sig').upper()} text{place}. "
                "Save it as UTF-8, or name its encoding, as in --encoding cp1252 (Western European)."
            ) from None

    def count_lines(self) -> int | None:
        with suppress(SourceError), self.open(errors="replace") as file:
            return sum(block.count("\n") for block in iter(partial(file.read, BLOCK_CHARACTERS), "")) or None
        return None

    def _place_of_bad_bytes(self) -> str:
        line = 1
        with self.open(errors="replace") as file:
            while block := file.read(BLOCK_CHARACTERS):
                before, found, _ = block.partition("\ufffd")
                line += before.count("\n")
                if found:
                    return f" at line {line}"
        return ""
