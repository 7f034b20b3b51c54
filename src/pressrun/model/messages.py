"""An error's text: its first line is the cause, and details of the record follow."""

import unicodedata
from collections.abc import Iterable

_NAMED_CHARACTERS = 8
UNSEEN_CONTENT = "unseen content"  # How the message of an `UnseenContentError` begins.


def cause_of(message: object) -> str:
    return str(message).partition("\n")[0]


def storable(message: object) -> str:
    """With half a surrogate pair spelt out, since that cannot be encoded."""
    return str(message).encode(errors="backslashreplace").decode()


def missing_glyph(characters: Iterable[str]) -> str:
    named = ", ".join(
        f"{character!r} (U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip() + ")"
        for character in list(dict.fromkeys(characters))[:_NAMED_CHARACTERS]
    )
    return f"missing glyph: no font has a character of the text. Add one that does to fonts/\n{named}"
