"""Reads PDFs back with PDFium."""

from contextlib import closing
from pathlib import Path

import pypdfium2


def text_of(pdf):
    with closing(
        pypdfium2.PdfDocument(pdf if isinstance(pdf, bytes) else Path(pdf).read_bytes())
    ) as document:
        return "\n".join(page.get_textpage().get_text_range() for page in document).replace("\r", "")


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def svg(colour):
    square = f'<rect width="9" height="9" fill="{colour}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{square}</svg>'
