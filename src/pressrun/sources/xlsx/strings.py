"""A workbook's texts."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from sqlite3 import Connection
from xml.etree.ElementTree import Element

import msgspec

from pressrun.sources.spill import open_spill

_STRINGS_IN_BLOCK = 16
_BLOCK_OVERHEAD_BYTES = 1200
_BYTES_IN_MEMORY = 2**21
# A surrogate pair, or any other unit of UTF-16. Half a pair is no text, and stays as it is spelt.
_ESCAPE = re.compile(
    r"_x((?i:D[89AB][0-9A-F]{2}))__x((?i:D[C-F][0-9A-F]{2}))_|_x((?i:(?!D[89A-F])[0-9A-F]{4}))_"
)


class SharedStrings:
    """The texts that cells refer to by number. They wait on disk in blocks, being mostly read in order."""

    def __init__(self, elements: Iterator[Element]) -> None:
        spill = open_spill(self)
        spill.execute("CREATE TABLE blocks (number INTEGER PRIMARY KEY, texts BLOB)")
        blocks = iter(lambda: [*map(text_in, islice(elements, _STRINGS_IN_BLOCK))], [])
        spill.executemany("INSERT INTO blocks VALUES (?, ?)", enumerate(map(msgspec.msgpack.encode, blocks)))
        [(largest,)] = spill.execute("SELECT max(length(texts)) FROM blocks")
        kept = 1 + _BYTES_IN_MEMORY // ((largest or 0) + _BLOCK_OVERHEAD_BYTES)
        self._block = lru_cache(kept)(partial(_read_block, spill))

    def __getitem__(self, number: int) -> str:
        return self._block(number // _STRINGS_IN_BLOCK)[number % _STRINGS_IN_BLOCK]


def _read_block(spill: Connection, number: int) -> list[str]:
    [(block,)] = spill.execute("SELECT texts FROM blocks WHERE number = ?", (number,))
    texts: list[str] = msgspec.msgpack.decode(block)
    return texts


def text_in(element: Element) -> str:
    """Plain or rich text, without the phonetic guides that Japanese Excel adds."""
    if len(element) == 1 and element[0].tag.endswith("}t"):
        return unescaped(element[0].text or "")
    pieces = (*element.iterfind("{*}t"), *element.iterfind("{*}r/{*}t"))
    return unescaped("".join(piece.text or "" for piece in pieces))


def unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: bytes.fromhex("".join(found.groups(""))).decode("utf-16-be"), text)
    return text.replace("\r\n", "\n")
