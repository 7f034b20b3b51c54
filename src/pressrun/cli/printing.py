"""Printing in which users' text stays text."""

import json
import os
import re
import shlex
import subprocess
import sys
from typing import TextIO

# Escape sequences could rewrite the terminal, and direction marks what a line seems to say.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
    print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def print_json(value: object) -> None:
    print(json.dumps(value))


def command_line(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
