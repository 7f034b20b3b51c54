"""Opens a document that is in memory."""

import io
import os
from functools import partial

import pikepdf


def open_pdf(content: bytes, *, key: bytes = b"") -> pikepdf.Pdf:
    """`key` is that of an encrypted document, and takes the place of its password."""
    opening = partial(pikepdf.open, password=key.hex(), hex_password=bool(key))
    # pikepdf calls into Python to read each token, unless it can map a file. Linux has files that are only
    # memory. A temporary file will not do, since the document may be waiting for its password.
    if not hasattr(os, "memfd_create"):
        return opening(io.BytesIO(content))
    with open(os.memfd_create("pressrun"), "r+b") as file:
        file.write(content)
        file.seek(0)
        return opening(file, access_mode=pikepdf.AccessMode.mmap)
