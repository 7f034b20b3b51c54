"""Copies objects out of PDFs into the bytes of another. Equal objects are written once."""

import re
import zlib
from collections.abc import Callable
from hashlib import sha256
from typing import Any

import pikepdf

from pressrun.pdf.writer import ENTRY, stream

# As qpdf writes them. A string is matched so that what looks like a reference within it is passed over.
_STRING_OR_REFERENCE = re.compile(rb"\((?:\\.|[^\\)])*\)| (\d+) (\d+) R(?= |$)", re.DOTALL)
_LENGTH = re.compile(rb" /Length \d+(?: \d+ R)?")
_OBJECTS_IN_PACK = 400
_COMPRESS_FROM_BYTES = 200


class ObjectWriter:
    """Numbers its objects from `first`. The offsets in `entries` count from the first byte that it writes."""

    def __init__(self, first: int) -> None:
        self.entries = bytearray()
        self.size = 0
        self._first = first
        self._written: list[bytes] = []
        self._to_pack: dict[int, bytes] = {}
        self._by_digest: dict[bytes, int] = {}

    def reserve(self) -> int:
        """A number for `put`."""
        self.entries += bytes(ENTRY.size)
        return self._first + len(self.entries) // ENTRY.size - 1

    def put(self, number: int, body: bytes, data: bytes | None = None) -> int:
        """With `data` it is a stream, and `body` is its dictionary without a length."""
        if data is None:
            self._to_pack[number] = body
            if len(self._to_pack) == _OBJECTS_IN_PACK:
                self.pack()
            return number
        entries = body[2:-2].decode("latin-1")
        if len(data) >= _COMPRESS_FROM_BYTES and "/Filter" not in entries and "/DecodeParms" not in entries:
            entries, data = f"{entries}/Filter/FlateDecode", zlib.compress(data, 2)
        self._enter(number, 1, self.size, 0)
        self._written.append(b"%d 0 obj\n%b\nendobj\n" % (number, stream(entries, data)))
        self.size += len(self._written[-1])
        return number

    def share(self, body: bytes, data: bytes | None = None) -> int:
        """The number of this object, which is written only if no equal one has been."""
        digest = sha256(body).digest() + (b"" if data is None else sha256(data).digest())
        if digest not in self._by_digest:
            self._by_digest[digest] = self.put(self.reserve(), body, data)
        return self._by_digest[digest]

    def copier(self, source: pikepdf.Pdf, numbers: dict[tuple[int, int], int]) -> Callable[[bytes], bytes]:
        """A function that takes text from `unparse`, copies all that it refers to, and renumbers it.

        The caller writes the objects that are in `numbers` at the start.
        """
        begun = set()

        def renumbered(text: bytes) -> bytes:
            return _STRING_OR_REFERENCE.sub(reference, b" " + text)[1:] if b" R" in text else text

        def reference(found: re.Match[bytes]) -> bytes:
            if not found[1]:
                return found[0]
            key = int(found[1]), int(found[2])
            if key not in numbers and key in begun:  # It refers to itself, so it is equal to no other.
                numbers[key] = self.reserve()
            elif key not in numbers:
                begun.add(key)
                body, data = _body_and_data(source.get_object(key))
                body = renumbered(body)
                numbers[key] = (
                    self.put(numbers[key], body, data) if key in numbers else self.share(body, data)
                )
            return b" %d 0 R" % numbers[key]

        return renumbered

    def pack(self) -> None:
        """Write the objects that wait to be compressed together. Call it after the last one."""
        if not self._to_pack:
            return
        number, listing, offset = self.reserve(), b"", 0
        for index, (packed, body) in enumerate(self._to_pack.items()):
            self._enter(packed, 2, number, index)
            listing += b"%d %d " % (packed, offset)
            offset += len(body) + 1
        described = b"<</Type/ObjStm/N %d/First %d>>" % (len(self._to_pack), len(listing))
        self.put(number, described, listing + b"\n".join(self._to_pack.values()))
        self._to_pack.clear()

    def take(self) -> bytes:
        """What has been written since the last call."""
        written, self._written = self._written, []
        return b"".join(written)

    def _enter(self, number: int, *entry: int) -> None:
        ENTRY.pack_into(self.entries, (number - self._first) * ENTRY.size, *entry)


def _body_and_data(value: Any) -> tuple[bytes, bytes | None]:
    if type(value) is not pikepdf.Object:  # A number or null.
        return pikepdf.Array([value]).unparse()[2:-2], None
    body = value.unparse(True)
    if not body.endswith(b" R"):  # Only a stream stays a reference.
        return body, None
    described = value.stream_dict
    body = described.unparse(True)
    if body.count(b" /Length ") == 1:  # The usual case, and several times faster.
        return _LENGTH.sub(b"", body), value.read_raw_bytes()
    entries = {key: entry for key, entry in described.items() if key != "/Length" and entry is not None}
    return pikepdf.Dictionary(entries).unparse(), value.read_raw_bytes()
