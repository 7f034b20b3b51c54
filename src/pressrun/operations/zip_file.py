"""Writes a ZIP archive of any number of files. Python's `zipfile` would keep an entry for each in memory."""

import shutil
import struct
import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import IO, BinaryIO

_VERSION = 45  # That of ZIP64.
_MADE_ON_UNIX, _READABLE_FILE = 3 << 8, 0o100644 << 16
_UTF_8_NAME = 0x800
# A field with all bits set says that the number stands in a ZIP64 record.
_MAX_SHORT, _MAX_LONG = 0xFFFF, 0xFFFF_FFFF


class ZipWriter:
    """Files are stored as they are, since PDFs are compressed already. `directory` is a scratch file."""

    def __init__(self, file: IO[bytes], directory: IO[bytes]) -> None:
        self._file, self._directory = file, directory
        self._count = 0

    def add(self, name: str, content: BinaryIO, modified: datetime) -> None:
        size = checksum = 0
        chunks: Iterable[bytes] = iter(lambda: content.read(2**20), b"")
        for chunk in chunks:
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
        offset, encoded, local = self._file.tell(), name.encode(), modified.astimezone()
        is_large = max(size, offset) >= _MAX_LONG
        time = local.hour << 11 | local.minute << 5 | local.second // 2
        day = max(local.year - 1980, 0) << 9 | local.month << 5 | local.day
        sizes = (_MAX_LONG if is_large else size,) * 2
        version = _VERSION if is_large else 20
        facts = struct.pack("<5H3LH", version, _UTF_8_NAME, 0, time, day, checksum, *sizes, len(encoded))

        extra = struct.pack("<2H2Q", 1, 16, size, size) * is_large
        self._file.write(b"PK\3\4" + facts + struct.pack("<H", len(extra)) + encoded + extra)
        content.seek(0)
        shutil.copyfileobj(content, self._file)

        extra = struct.pack("<2H3Q", 1, 24, size, size, offset) * is_large
        place = struct.pack("<4H2L", len(extra), 0, 0, 0, _READABLE_FILE, _MAX_LONG if is_large else offset)
        maker = struct.pack("<H", _MADE_ON_UNIX | _VERSION)
        self._directory.write(b"PK\1\2" + maker + facts + place + encoded + extra)
        self._count += 1

    def finish(self) -> None:
        file, start, size = self._file, self._file.tell(), self._directory.tell()
        self._directory.seek(0)
        shutil.copyfileobj(self._directory, file)
        counts = (self._count,) * 2
        if self._count >= _MAX_SHORT or start + size >= _MAX_LONG:
            file.write(
                b"PK\6\6" + struct.pack("<Q2H2L4Q", 44, _VERSION, _VERSION, 0, 0, *counts, size, start)
            )
            file.write(b"PK\6\7" + struct.pack("<LQL", 0, start + size, 1))
        counts = (min(self._count, _MAX_SHORT),) * 2
        ends = (min(size, _MAX_LONG), min(start, _MAX_LONG))
        file.write(b"PK\5\6" + struct.pack("<4H2LH", 0, 0, *counts, *ends, 0))
