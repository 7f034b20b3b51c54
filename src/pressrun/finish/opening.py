"""Opens a document that is in memory."""

import io
import os
from typing import Any

import pikepdf


def open_pdf(content: bytes, **options: Any) -> pikepdf.Pdf:
    # pikepdf calls into Python to read each token, unless it can map a file. Linux has files that are only
    # memory. A temporary file will not do, since the document may be waiting for its password.
    if not hasattr(os, "memfd_create"):
        return pikepdf.open(io.BytesIO(content), **options)
    with open(os.memfd_create("pressrun"), "r+b") as file:
        file.write(content)
        file.seek(0)
        return pikepdf.open(file, access_mode=pikepdf.AccessMode.mmap, **options)
