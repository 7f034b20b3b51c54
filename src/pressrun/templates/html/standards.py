"""Makes a PDF meet the standard that it claims, or refuses it. WeasyPrint writes the claim unchecked."""

import io
import re
import struct
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import pydyf
from fontTools.ttLib import TTFont

from pressrun.model.errors import FinishError
from pressrun.templates.html.tags import StructureTree, Unmet

_LANGUAGE = re.compile(r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PAINTING = {b"f", b"f*", b"S", b"s", b"B", b"B*", b"b", b"b*", b"sh", b"TJ", b"Tj", b"Do"}
_HUGE_NUMBER = re.compile(rb"(?:^|[ -])\d{10}")
# The limits of PDF/A.
_STRING_BYTES = 32_767
_NESTING = 28
_PAGE_POINTS = (3, 14_400)


@cache
def srgb() -> Any:
    """WeasyPrint would read it for each document, and leave the file open."""
    content = (files("weasyprint.pdf") / "sRGB2014.icc").read_bytes()
    return SimpleNamespace(name="sRGB2014", content=content, components="rgb", pdf_reference=None)


def conform(variant: str, document: Any, pdf: Any) -> None:
    try:
        if "AcroForm" in pdf.catalog:
            raise Unmet("it has form fields. Remove `appearance: auto`")
        if any(_CONTROL.search(text.string) for text in pdf.info.values()):
            raise Unmet("its title or a <meta> element holds a control character")
        for font in document.fonts.values():
            _check_widths(font)
        (_make_accessible if variant == "pdf/ua-1" else _make_archival)(document, pdf)
    except Unmet as error:
        raise FinishError(f"the document cannot be {variant.upper()}: {error}") from None


def _make_archival(document: Any, pdf: Any) -> None:
    cmyk = Unmet("it has CMYK or a colour profile of its own. Use RGB for colours and pictures")
    if set(document.color_profiles) != {"srgb"}:
        raise cmyk
    for item in pdf.objects:
        entries = getattr(item, "extra", item)
        if not isinstance(entries, dict):
            continue
        if "Interpolate" in entries:
            entries["Interpolate"] = "false"
        if entries.get("ColorSpace") == "/DeviceCMYK":
            raise cmyk
        if "TrimBox" in entries:
            for left, top, right, bottom in (entries["MediaBox"], entries["TrimBox"]):
                if not all(
                    _PAGE_POINTS[0] <= side <= _PAGE_POINTS[1] for side in (right - left, bottom - top)
                ):
                    raise Unmet("a page's sides must measure from 3 to 14,400 points")
        if any(size > _STRING_BYTES for size in _string_sizes(entries)):
            raise Unmet(f"a link, title or name is longer than {_STRING_BYTES:,} bytes")
    for stream in _drawings(pdf):
        depth = 0
        for line, operator in _operations(stream):
            depth += (operator == b"q") - (operator == b"Q")
            if depth > _NESTING:
                raise Unmet("its positioned elements or SVG groups are nested too deeply")
            if operator in (b"k", b"K") or line.startswith(b"/DeviceCMYK"):
                raise cmyk
            if len(line) > 2 * _STRING_BYTES or _HUGE_NUMBER.search(line):
                raise Unmet("something in it lies far beyond the page")


def _make_accessible(document: Any, pdf: Any) -> None:
    if not (document.metadata.title or "").strip():
        raise Unmet("it has no title. Add a <title> element")
    if not _LANGUAGE.fullmatch(document.metadata.lang or ""):
        raise Unmet('it has no valid language. Write it as in <html lang="en-GB">')
    if document._html.wrapper_element.query("object[data], embed[src]"):
        raise Unmet("<object> and <embed> have no alt text. Use <img>")
    StructureTree(pdf).conform()
    for stream in _drawings(pdf):
        if stream.extra:
            if any(b"/MCID" in line for line, _ in _operations(stream)):
                raise Unmet("text or a picture has `opacity`, which loses its tags. Use a lighter colour")
        else:
            _mark_the_rest_as_decoration(stream)


def _mark_the_rest_as_decoration(page: Any) -> None:
    """All text and pictures are tagged, so what is painted outside any mark is a rule or a background."""
    lines: list[bytes] = []
    depth, path_start = 0, None
    for line, operator in _operations(page):
        depth += (operator in (b"BMC", b"BDC")) - (operator == b"EMC")
        if path_start is None and operator in (b"m", b"re"):
            path_start = len(lines)
        lines.append(line)
        if operator in _PAINTING and not depth:
            lines.insert(len(lines) - 1 if path_start is None else path_start, b"/Artifact BMC")
            lines.append(b"EMC")
        if operator in _PAINTING or operator == b"n":
            path_start = None
    page.stream = lines


def _check_widths(font: Any) -> None:
    """Both standards want the widths in the PDF to be those of the font, within a thousandth."""
    if font.bitmap:
        raise Unmet(f"a font has no outlines. Use another\n{font.family}")
    file = TTFont(io.BytesIO(font.file_content), fontNumber=font.index)
    advances, last = file.reader["hmtx"], file["hhea"].numberOfHMetrics - 1
    for glyph, width in font.widths.items():
        (advance,) = struct.unpack_from(">H", advances, 4 * min(glyph, last))
        if abs(advance * 1000 / font.upem - width) > 1:
            raise Unmet(f"a font's widths are inexact. Use a larger size or another font\n{font.family}")


def _drawings(pdf: Any) -> list[Any]:
    """The streams of pages, groups and patterns."""
    return [item for item in pdf.objects if hasattr(item, "page_rectangle")]


def _operations(stream: Any) -> Iterator[tuple[bytes, bytes]]:
    for part in stream.stream:
        line = part if isinstance(part, bytes) else pydyf._to_bytes(part)
        yield line, line.rpartition(b" ")[2]


def _string_sizes(value: Any) -> Iterator[int]:
    if isinstance(value, pydyf.String):
        text = value.string
        yield len(text) if text.isascii() or isinstance(text, bytes) else len(text.encode("utf-16"))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _string_sizes(item)
