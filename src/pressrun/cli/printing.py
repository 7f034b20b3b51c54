"""Printing in which users' text stays text."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from pressrun.model.errors import ConfigurationError

# Escape sequences could rewrite the terminal, and direction marks what a line seems to say.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"(^|[;\n\t])(?=\s*[=+@-])")


def say(text: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    print(_visible(text).encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_csv(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With the byte-order mark that spreadsheets need, and no cell that they would run as a formula."""
    with open(sys.stdout.fileno(), "w", encoding="utf-8-sig", newline="", closefd=False) as stream:
        # Every cell is quoted, or a spreadsheet that splits at semicolons could find a formula inside one.
        table = csv.writer(stream, quoting=csv.QUOTE_ALL)
        table.writerow(heads)
        for row in rows:
            cells = (_visible("" if cell is None else str(cell)) for cell in row)
            table.writerow(_FORMULA.sub(r"\1'", cell) for cell in cells)


def write_output(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise ConfigurationError(f"{path} cannot be written: {error.strerror}") from None


def command_line(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _visible(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
