"""Renders a template with both engines, and finds where their pages differ."""

import ctypes
import datetime
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pypdfium2
from PIL import ImageChops

from pressrun.flow import line_breaking, pages, plain_paragraph
from pressrun.flow.columns import Column
from pressrun.templates.word.compiled.engine import prepare
from pressrun.templates.word.docx_writer import DocxWriter
from pressrun.templates.word.fonts import Fonts, put_in_stand_ins
from pressrun.templates.word.normalise import normalise
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program
from pressrun.templates.word.seam import Source, Unsupported

TOLERANCE_PT = 2
_LIGATURE_PT = 10  # The letters of a ligature share one place, or divide its width.
_MOST_STRAY_INK = 100  # In square points.
# How far the ends of lines and of pages are moved, in twips, to see if a break is within a quarter point.
_STEPS = [sign * twips for twips in range(1, 6) for sign in (-1, 1)]
_NUDGES = [(step, 0) for step in _STEPS] + [(0, step) for step in _STEPS]
_FONTS = Fonts(Path(__file__).with_name("no fonts"))


def _face(family, is_bold, is_italic):
    return (
        next(iter(_FONTS.faces(family)), None)
        if family == "OpenSymbol"
        else _FONTS.face(family, is_bold, is_italic)
    )


class Engines:
    def __init__(self, docx, office, standard=None, assets=None):
        package = Package.read(docx)
        normalise(package)
        put_in_stand_ins(package, _FONTS)
        self._office, self._program, self._writer = (
            office,
            Program(package, assets=assets),
            DocxWriter(package),
        )
        self._source = Source(package, _face, self._draw, standard, "digest")
        self.engine = None

    def _draw(self, trees, convert):
        return convert(self._office.convert(self._writer.with_parts(trees), self._source.standard))

    def fill(self, record):
        return self._program.fill(record, datetime.date(2027, 3, 1))

    def compiled(self, record):
        self.engine = self.engine or prepare(self._source)
        return self.engine.render(self.fill(record))

    def libreoffice(self, record):
        return self._office.convert(self._writer.write(self.fill(record)))


class Character(NamedTuple):
    text: str
    x: float
    y: float  # Of its baseline, from the top.
    slack: float


def characters(page):
    """Without bullets, spaces and the leaders of tabs, which each engine may count as it likes."""
    found, x, y, height = [], ctypes.c_double(), ctypes.c_double(), page.get_height()
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            character = chr(pypdfium2.raw.FPDFText_GetUnicode(text, index)).replace("\2", "-")
            pypdfium2.raw.FPDFText_GetCharOrigin(text, index, x, y)
            if character.isprintable() and character not in " ._•▪":
                is_joined = bool(found) and found[-1][1:3] == (x.value, height - y.value)
                slack = _LIGATURE_PT if is_joined else 0
                found.append(Character(character.upper(), x.value, height - y.value, slack))
    return found


def strays(these, those, tolerance=TOLERANCE_PT):
    places = defaultdict(list)
    for each in those:
        places[each.text, each.y // 8].append(each)
    return [
        each
        for each in these
        if not any(
            abs(each.x - other.x) <= max(TOLERANCE_PT, each.slack, other.slack)
            and abs(each.y - other.y) <= tolerance
            for band in (-1, 0, 1)
            for other in places[each.text, each.y // 8 + band]
        )
    ]


def stray_ink(ours, theirs):
    """The area that is dark on one page and light all around on the other."""
    one = ours.render().to_pil().convert("L")
    other = theirs.render().to_pil().convert("L").crop((0, 0, *one.size))
    pairs = (one, other), (other, one)
    return sum(sum(ImageChops.subtract(_spread(a), b).histogram()[140:]) for a, b in pairs)


def _spread(page):
    """Each point becomes the darkest within two points of it."""
    for step in [(1, 0), (-1, 0), (0, 1), (0, -1)] * 2:
        page = ImageChops.darker(page, ImageChops.offset(page, *step))
    return page


def difference(compiled, libreoffice):
    """In words, or None."""
    with (
        closing(pypdfium2.PdfDocument(compiled)) as ours,
        closing(pypdfium2.PdfDocument(libreoffice)) as theirs,
    ):
        for number, (one, other) in enumerate(zip(ours, theirs, strict=False), 1):
            mine, expected = characters(one), characters(other)
            if moved := strays(expected, mine) or strays(mine, expected):
                return f"page {number}: {len(moved)} characters are absent or elsewhere, first {moved[0][:3]}"
            if (area := stray_ink(one, other)) > _MOST_STRAY_INK:
                return f"page {number}: {area} square points of lines, fills or pictures differ"
        return None if len(ours) == len(theirs) else f"{len(ours)} pages, not {len(theirs)}"


def is_near_edge(engines, record, libreoffice):
    """Whether the pages agree once lines or pages end up to a quarter point sooner or later."""
    for across, down in _NUDGES:

        def column(top, bottom, *more, down=down, **named):
            return Column(top, bottom + down, *more, **named)

        engines.engine = None
        with (
            mock.patch.object(line_breaking, "ROUNDING", across + 0.01),
            mock.patch.object(plain_paragraph, "ROUNDING", across + 0.01),
            mock.patch.object(pages, "Column", column),
            suppress(Unsupported),
        ):
            if not difference(engines.compiled(record), libreoffice):
                return True
    return False
