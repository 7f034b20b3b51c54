"""Tells whether two PDFs show the same pages, and reads a PDF's text."""

import ctypes
import threading
from collections import defaultdict
from contextlib import closing
from typing import Any

import pypdfium2

TOLERANCE_PT = 2.0
_LIGATURE_PT = 10.0  # The later letters of a ligature have no place of their own.
_INK_REACH_PT = 3
_LEAST_CONTRAST = 140  # Of 255.
_MOST_STRAY_INK_PT2 = 100
_turn = threading.Lock()  # PDFium serves one thread at a time.

# By character and by band of the page: x, y, and how exactly x is known.
Places = dict[tuple[str, int], list[tuple[float, float, float]]]


def difference(ours: bytes, theirs: bytes, *, with_ink: bool = True) -> str | None:
    """The first way in which they differ, with none of their text. Without ink, only text is compared."""
    with _turn, closing(pypdfium2.PdfDocument(ours)) as one, closing(pypdfium2.PdfDocument(theirs)) as other:
        if len(one) != len(other):
            return "the number of pages differs"
        for number, pages in enumerate(zip(one, other, strict=True), 1):
            if any(abs(a - b) > TOLERANCE_PT for a, b in zip(*(p.get_size() for p in pages), strict=True)):
                return f"page {number} differs in size"
            first, second = map(_places, pages)
            if _has_stray(first, second) or _has_stray(second, first):
                return f"text on page {number} lies elsewhere"
            if with_ink and _stray_ink_pt2(*pages) > _MOST_STRAY_INK_PT2:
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
    for index in range(text.count_chars()):
        character = chr(pypdfium2.raw.FPDFText_GetUnicode(text.raw, index))
        if character.isalnum():
            pypdfium2.raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
            slack = _LIGATURE_PT if (x.value, y.value) == last else TOLERANCE_PT
            found[character.upper(), int(y.value // TOLERANCE_PT)].append((x.value, y.value, slack))
            last = x.value, y.value
    return dict(found)


def _has_stray(these: Places, those: Places) -> bool:
    for (character, band), places in these.items():
        near = [place for step in (0, -1, 1) for place in those.get((character, band + step), ())]
        for x, y, slack in places:
            if not any(abs(x - u) <= max(slack, more) and abs(y - v) <= TOLERANCE_PT for u, v, more in near):
                return True
    return False


def _stray_ink_pt2(ours: Any, theirs: Any) -> int:
    """The area of ink that one page has, and the other has nowhere near."""
    from PIL import ImageChops

    one = ours.render(grayscale=True).to_pil()
    other = theirs.render(grayscale=True).to_pil().crop((0, 0, *one.size))

    def spread(image: Any) -> Any:
        for step in [(1, 0), (-1, 0), (0, 1), (0, -1)] * _INK_REACH_PT:  # Faster than Pillow's MinFilter.
            image = ImageChops.darker(image, ImageChops.offset(image, *step))
        return image

    extra = (ImageChops.subtract(spread(first), second) for first, second in ((one, other), (other, one)))
    return sum(sum(each.histogram()[_LEAST_CONTRAST:]) for each in extra)
