"""Tells whether two PDFs show the same pages, and reads a PDF's text."""

import ctypes
import math
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

TOLERANCE_PT = 2.0
_LIGATURE_PT = 10.0  # The later letters of a ligature have no place of their own.
_INK_REACH_PT = 3
_LEAST_CONTRAST = 140  # Of 255.
_LEAST_FILL_CONTRAST = 8  # The lightest grey of Word's palette is 13 from white.
_MOST_STRAY_INK_PT2 = 100
_MOST_COLOUR_STEP = 8
_MOST_SIZE_STEP_PT = 0.3
# A tab is filled with as many leaders as fit, so a row of them counts only as ink. PDFium reads a hyphen at
# the end of a line as another character.
_NOT_COMPARED = re.compile(r"[-._\xb7]{3,}|-(?=\s*[\r\n])")
_turn = threading.Lock()  # PDFium serves one thread at a time.


class _Place(NamedTuple):
    x: float
    y: float
    slack: float  # How exactly x is known.
    font: str
    size: float
    colour: tuple[int, ...]


Places = dict[tuple[str, int], list[_Place]]  # By character and by band of the page.


def difference(ours: bytes, theirs: bytes) -> str | None:
    """The first way in which they differ, with none of their text."""
    with _turn, closing(pypdfium2.PdfDocument(ours)) as one, closing(pypdfium2.PdfDocument(theirs)) as other:
        if len(one) != len(other):
            return "the number of pages differs"
        for number, pages in enumerate(zip(one, other, strict=True), 1):
            if any(abs(a - b) > TOLERANCE_PT for a, b in zip(*(p.get_size() for p in pages), strict=True)):
                return f"page {number} differs in size"
            first, second = map(_places, pages)
            for is_match, fault in ((_lies_with, "lies elsewhere"), (_looks_like, "looks different")):
                if _has_stray(first, second, is_match) or _has_stray(second, first, is_match):
                    return f"text on page {number} {fault}"
            if _stray_ink_pt2(*pages) > _MOST_STRAY_INK_PT2:
                return f"lines, fills or pictures on page {number} differ"
    return None


def page_texts(pdf: bytes) -> list[str]:
    with _turn, closing(pypdfium2.PdfDocument(pdf)) as document:
        return [_text_of(page) for page in document]


def _text_of(page: Any) -> str:
    with closing(page):
        return str(page.get_textpage().get_text_range())


def _places(page: Any) -> Places:
    text, found, last = page.get_textpage(), defaultdict(list), None
    x, y = ctypes.c_double(), ctypes.c_double()
    written = "".join(chr(raw.FPDFText_GetUnicode(text.raw, index)) for index in range(text.count_chars()))
    for index, character in enumerate(_NOT_COMPARED.sub(lambda each: " " * len(each[0]), written)):
        if character.isprintable() and not character.isspace():
            raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
            slack = _LIGATURE_PT if (x.value, y.value) == last else TOLERANCE_PT
            place = _Place(x.value, y.value, slack, *_looks(text.raw, index))
            found[character.upper(), int(y.value // TOLERANCE_PT)].append(place)
            last = x.value, y.value
    return dict(found)


def _looks(text: Any, index: int) -> tuple[str, float, tuple[int, ...]]:
    """A character's font, size and colour."""
    name, matrix = ctypes.create_string_buffer(256), raw.FS_MATRIX()
    colour = [ctypes.c_uint() for _ in "RGBA"]
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetFillColor(text, index, *colour)
    size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
    return name.value.decode("latin-1").rpartition("+")[2], size, tuple(each.value for each in colour[:3])


def _lies_with(one: _Place, other: _Place) -> bool:
    return abs(one.x - other.x) <= max(one.slack, other.slack) and abs(one.y - other.y) <= TOLERANCE_PT


def _looks_like(one: _Place, other: _Place) -> bool:
    return (
        _lies_with(one, other)
        and one.font == other.font
        and abs(one.size - other.size) <= _MOST_SIZE_STEP_PT
        and all(abs(a - b) <= _MOST_COLOUR_STEP for a, b in zip(one.colour, other.colour, strict=True))
    )


def _has_stray(these: Places, those: Places, is_match: Callable[[_Place, _Place], bool]) -> bool:
    for (character, band), places in these.items():
        near = [place for step in (0, -1, 1) for place in those.get((character, band + step), ())]
        if not all(any(is_match(place, other) for other in near) for place in places):
            return True
    return False


def _stray_ink_pt2(ours: Any, theirs: Any) -> int:
    """The area of ink that one page has, and the other has nowhere near."""
    from PIL import ImageChops

    def spread(image: Any, choose: Callable[[Any, Any], Any], reach: int = _INK_REACH_PT) -> Any:
        for step in [(1, 0), (-1, 0), (0, 1), (0, -1)] * reach:  # Faster than Pillow's MinFilter.
            image = choose(image, ImageChops.offset(image, *step))
        return image

    def stray(inks: list[Any], pages: list[Any], contrast: int) -> int:
        pairs = zip(inks, pages[::-1], strict=True)
        extra = (ImageChops.subtract(spread(other, ImageChops.darker), ink) for ink, other in pairs)
        return sum(max(sum(band.histogram()[contrast:]) for band in each.split()) for each in extra)

    one = ours.render().to_pil().convert("RGB")
    pages = [one, theirs.render().to_pil().convert("RGB").crop((0, 0, *one.size))]
    greys = [page.convert("L") for page in pages]
    # Spreading the light wipes out text and lines, whose edges are noisy. Fills stay, however pale. One that
    # only just stays, such as the close bars of a barcode, is looked for where it has spread less.
    wider = [spread(page, ImageChops.lighter, 1) for page in pages]
    fills = [spread(page, ImageChops.lighter, _INK_REACH_PT - 1) for page in wider]
    return stray(greys, greys, _LEAST_CONTRAST) + stray(fills, wider, _LEAST_FILL_CONTRAST)
