"""Refuses a PDF with text that is off its page, cut off, covered, or printed over other text.

Text can be in those places by design, too. A PDF does not say why, so the rules here go by how it looks.
"""

import io
from collections import Counter
from collections.abc import Iterator

import pikepdf

from pressrun.model.errors import UnseenContentError
from pressrun.pdf.visibility.fonts import UNKNOWN
from pressrun.pdf.visibility.geometry import Box, overlapping
from pressrun.pdf.visibility.marks import Area, Colour, Glyph, PageMarks, TextRun
from pressrun.pdf.visibility.reader import read_pages

_SMALLEST_TEXT_PT = 2.5  # Smaller text is hidden, or a security pattern.
_POSTER_TEXT_PT = 72  # Text of this size is a picture, and may bleed.
_HIDING_CLIP_PT = 2  # A box no wider or higher than this is there to hide its text.
# Text this far from the page was put there, as with `left: -9999px`. Overflow goes right and down.
_PARKED_BEFORE_PT, _PARKED_AFTER_PT = 500, 5000
_FAINTEST_CONTRAST = 0.35  # Fainter text is a watermark, or hidden.
_LEAST_SEEN_SHARE = 0.7  # Of a glyph's width and of its height.
_MOST_SHADOWS = 9  # The same text may be printed this often in one place, for a shadow or an outline.
_QUOTED_CHARACTERS = 60

_TOO_WIDE = "a long word that cannot break, or columns that are too wide together"
_TOO_HIGH = "a block that cannot break across pages, or a header or footer that is higher than its margin"
_FIXED_SIZE = "a box of fixed size that is too small for its value"
_OVERRUN = (
    "a long word that cannot break, a box of fixed size, or rows in a block that cannot break across pages"
)
_FIXED_BAND = "a fixed header or footer that the page's margin leaves no room for"


def check_visible(pdf: bytes) -> None:
    """Raises `UnseenContentError` for the first fault. Any program may have written the PDF."""
    with pikepdf.open(io.BytesIO(pdf)) as document:
        for number, page in enumerate(read_pages(document), 1):
            for fault, where, usual_cause in _faults(page):
                raise unseen(fault, f"on page {number}: {where}", usual_cause, pdf)


def unseen(fault: str, where: str, usual_cause: str, pdf: bytes) -> UnseenContentError:
    return UnseenContentError(
        f"unseen content: {fault}\n{where}. The usual cause is {usual_cause}. "
        "If the design is meant so, set check_visibility = false in pressrun.toml.",
        pdf,
    )


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}..."'


def _faults(page: PageMarks) -> Iterator[tuple[str, str, str]]:
    # Slanted text is a stamp, a watermark or a ribbon.
    runs = [run for run in page.runs if run.angle % 90 == 0 and not _is_hidden(run, page.box)]
    for run in runs:
        if not run.clip.contains(run.box) and (glyph := _cut_glyph(run, page)):
            if _is_seen(glyph.box, page.box):
                yield "text is cut off by its container", quoted(run.text), _FIXED_SIZE
            else:
                edge = _edge_passed(glyph.box, page.box)
                cause = _TOO_WIDE if edge in ("left", "right") else _TOO_HIGH
                yield f"text runs past the {edge} edge of the page", quoted(run.text), cause
    for area in page.areas:
        if area.runs_before and area.is_opaque and (covered := _covered_run(area, page)):
            yield "text is covered by a box", quoted(covered.text), _FIXED_BAND
    copies: Counter[int] = Counter()
    for first, second in overlapping([run.box for run in runs]):
        under, over = runs[first], runs[second]
        if under.text == over.text and abs(under.box.left - over.box.left) < under.size / 4:
            copies[second] += 1
            if copies[second] < _MOST_SHADOWS:
                continue
        if _collide(under, over) and not (_is_stamp(over, under, page) or _is_stamp(under, over, page)):
            yield "text is printed over other text", f"{quoted(under.text)} and {quoted(over.text)}", _OVERRUN


def _is_hidden(run: TextRun, page: Box) -> bool:
    """Whether the template hides it, as it hides text for screen readers."""
    box = run.box
    return (
        run.size < _SMALLEST_TEXT_PT
        or min(run.clip.width, run.clip.height) <= _HIDING_CLIP_PT
        or (box.right < page.left and box.left < page.left - _PARKED_BEFORE_PT)
        or box.bottom > page.top + _PARKED_BEFORE_PT
        or box.left > page.right + _PARKED_AFTER_PT
        or box.top < page.bottom - _PARKED_AFTER_PT
    )


def _cut_glyph(run: TextRun, page: PageMarks) -> Glyph | None:
    """The first glyph that is cut off by the page or by a container, unless that is by design."""
    cut = (glyph for glyph in run.glyphs if _has_meaning(glyph, run) and not _is_seen(glyph.box, run.clip))
    glyph = next(cut, None)
    if not glyph or run.size >= _POSTER_TEXT_PT or _contrast(run, page) < _FAINTEST_CONTRAST:
        return None
    line = (other for other in page.runs if other.clip == run.clip and abs(other.baseline - run.baseline) < 1)
    return None if any(other.text.endswith("\N{HORIZONTAL ELLIPSIS}") for other in line) else glyph


def _has_meaning(glyph: Glyph, run: TextRun) -> bool:
    """A sign that repeats is a rule or a row of dots, which is often made too long and cut to size."""
    return _is_letter(glyph) or (not glyph.characters.isspace() and run.text.count(glyph.characters) < 4)


def _is_letter(glyph: Glyph) -> bool:
    return glyph.characters.isalnum() or glyph.characters == UNKNOWN


def _is_seen(glyph: Box, window: Box) -> bool:
    seen = glyph.shared_with(window)
    return seen.width >= _LEAST_SEEN_SHARE * glyph.width and seen.height >= _LEAST_SEEN_SHARE * glyph.height


def _edge_passed(glyph: Box, page: Box) -> str:
    beyond = {
        "left": page.left - glyph.left,
        "right": glyph.right - page.right,
        "top": glyph.top - page.top,
        "bottom": page.bottom - glyph.bottom,
    }
    return max(beyond, key=beyond.__getitem__)


def _covered_run(area: Area, page: PageMarks) -> TextRun | None:
    """Text under a band across the page. A smaller box, or one with large letters on it, is a stamp."""
    if area.box.width < 0.6 * page.box.width:
        return None
    for run in page.runs[: area.runs_before]:
        hidden = run.box.shared_with(area.box)
        if hidden.height > run.box.height / 2 and hidden.width > run.size / 2 and run.text:
            on_it = (later for later in page.runs[area.runs_before :] if area.box.contains(later.box))
            is_stamp = any(later.size >= 2 * run.size for later in on_it)
            is_design = (
                run.angle % 90 or _is_hidden(run, page.box) or _contrast(run, page) < _FAINTEST_CONTRAST
            )
            if not is_stamp and not is_design:
                return run
    return None


def _collide(under: TextRun, over: TextRun) -> bool:
    """Whether letters lie on letters. An accent, a tick in a box and a name on a line of dots do not."""
    if under.angle != over.angle or len(under.text) == len(over.text) == 1:
        return False
    shared = under.box.shared_with(over.box).shared_with(under.clip).shared_with(over.clip)
    along, across = (0.2, 0.1) if under.angle % 180 == 0 else (0.1, 0.2)
    em = min(under.size, over.size)
    letters = [
        [
            box
            for glyph in run.glyphs
            if _is_letter(glyph) and (box := glyph.box.shared_with(shared)).width > 0
        ]
        for run in (under, over)
    ]
    overlaps = (first.shared_with(second) for first in letters[0] for second in letters[1])
    return any(box.width > along * em and box.height > across * em for box in overlaps)


def _is_stamp(run: TextRun, other: TextRun, page: PageMarks) -> bool:
    """Whether it is so unlike the other text that both can be read: faint, huge, or in an ink of its own."""
    contrast = _contrast(run, page)
    if contrast < _FAINTEST_CONTRAST or run.size >= 3 * other.size:
        return True
    if abs(run.baseline - other.baseline) < 0.1 and run.size < 1.2 * other.size:
        return False  # They are neighbours in a row.
    if run.colour is None or run.alpha < 0.8 * other.alpha:
        return True
    is_vivid = max(run.colour) - min(run.colour) > 0.35
    is_pale = contrast < 0.6 and run.size > 1.2 * other.size
    return (is_vivid or is_pale) and _distance(run.colour, other.colour) > 0.35


def _contrast(run: TextRun, page: PageMarks) -> float:
    """From 0 to 1, against what is painted behind the start or the end of the run, whichever gives more."""
    seen = run.box.shared_with(run.clip)
    seen = seen if min(seen.width, seen.height) > 0 else run.box
    middle, contrasts = (seen.bottom + seen.top) / 2, []
    for x in (seen.left + 1, seen.right - 1):
        point = Box(x, middle, x, middle)
        behind = (area.colour for area in reversed(page.areas) if area.box.contains(point))
        contrasts.append(_distance(run.colour, next(behind, (1, 1, 1))))
    return run.alpha * max(contrasts)


def _distance(first: Colour, second: Colour) -> float:
    return max(abs(a - b) for a, b in zip(first, second, strict=True)) if first and second else 1
