"""A quick first look for unseen content in a PDF that Typst wrote.

The full check costs most of a Typst render. Typst writes all ordinary text in one form, which a few
patterns can measure in a fraction of that time. So the full check runs only where this look leaves a doubt.
"""

import codecs
import re
import zlib
from collections.abc import Iterator

from pressrun.pdf.visibility.geometry import (
    STAMP_SIZE_RATIO,
    TEXT_HEIGHT_EM,
    Box,
    angle_of,
    overlapping,
    placed,
)

_PAGE = re.compile(
    rb"\n<</Type/Page/Resources (\d+) 0 R/MediaBox\[0 0 (\S+) (\S+?)\][^\n]*?/Contents (\d+) 0 R"
)
_FONT = re.compile(rb"/f(\d+) (\d+) 0 R")
_FORM = re.compile(rb"/x\d+ (\d+) 0 R")
_DESCENDANT = re.compile(rb"/DescendantFonts\[(\d+) 0 R")
_WIDTHS = re.compile(rb"/W\[([^\[\]]*)\]")
_STREAM = re.compile(rb"<</Length (\d+).*\nstream\n")
# A matrix, and then either text with its font, size and glyphs, or a filled box with its width and height.
_MARK = re.compile(
    rb"\nq (\S+ \S+ \S+ \S+) (\S+) (\S+) cm(?:"
    rb".*\nBT \d Tr/f(\d+) (\S+) Tf 1 0 0 -1 0 0 Tm\[?\(\\000(.*)\)\]?T[Jj]\nET"
    rb"|/c\d+ cs [^m]* 0 0 m (\S+) 0 l \S+ (\S+) l 0 \S+ l\nh\n[fB])"
)
_UPRIGHT = b"1 0 0 -1"
_GLYPH = re.compile(rb"(\\[0-7]{3}|\\.|[^\\])(?:\)(-?[0-9.]+)\()?", re.DOTALL)
_CLIP = re.compile(rb"\nW\*?\nn")
_SAVE_OR_RESTORE = re.compile(rb"\n[qQ]")


class _Doubt(Exception):
    """The PDF has something that only the full check understands."""


def may_hide_text(pdf: bytes) -> bool:
    """Errs only towards True."""
    try:
        document = _Document(pdf)
        pages = _PAGE.findall(pdf)
        return not pages or any(
            document.page_may_hide_text(resources, float(width), float(height), contents)
            for resources, width, height, contents in pages
        )
    except (_Doubt, ValueError, LookupError, zlib.error):
        return True


class _Advances(dict[bytes, float]):
    """By a glyph's second byte as a string spells it, with the kerning after it: how far that advances."""

    def __init__(self, ranges: list[bytes]) -> None:
        self._widths = {
            glyph: width
            for first, last, width in zip(ranges[::3], ranges[1::3], ranges[2::3], strict=True)
            for glyph in range(int(first), int(last) + 1)
        }
        if len(self._widths) > 255:  # The first byte of a glyph is then no longer always zero.
            raise _Doubt

    def __missing__(self, spelt: bytes) -> float:
        glyph, kerning = _found(_GLYPH.fullmatch(spelt)).groups(b"0")
        code = glyph[-1] if glyph[-1:] in b"()" else ord(codecs.decode(glyph, "unicode_escape"))
        advance = self[spelt] = float(self._widths[code]) - float(kerning)
        return advance


class _Document:
    def __init__(self, pdf: bytes) -> None:
        self._pdf = pdf
        table = int(pdf[pdf.rindex(b"startxref") :].split()[1])
        self._first_entry = pdf.index(b"0000000000 65535 f", table)
        self._fonts: dict[bytes, _Advances] = {}

    def page_may_hide_text(self, resources: bytes, width: float, height: float, contents: bytes) -> bool:
        content, named = self._stream(contents), self._dictionary(resources)
        fonts = {name: self._font(number) for name, number in _FONT.findall(named)}
        boxes: list[tuple[float, float, float, float]] = []
        texts: dict[
            int, tuple[int, float]
        ] = {}  # By index in `boxes`: the place in the stream, and the size.
        unread = content.count(b"\nBT ")
        for mark in _MARK.finditer(content):
            turn, x, y, font, size, glyphs, box_width, box_height = mark.groups()
            left, bottom = float(x), float(y)
            if not font:
                if turn == _UPRIGHT:
                    boxes.append((left, bottom - float(box_height), left + float(box_width), bottom))
                continue
            unread -= 1
            em = float(size)
            length = sum(map(fonts[font].__getitem__, glyphs.split(rb"\000"))) * em / 1000
            right, top = left + length, bottom + TEXT_HEIGHT_EM * em
            if turn != _UPRIGHT:
                a, b, c, d = map(float, turn.split())
                if angle_of(matrix := (a, b, -c, -d, left, bottom)) % 90:
                    continue
                left, bottom, right, top = placed(0, 0, length, TEXT_HEIGHT_EM * em, matrix)
                em *= abs(c + d)
            if not (0 <= left <= right <= width and bottom >= 0 and top <= height):
                return True
            texts[len(boxes)] = mark.start(), em
            boxes.append((left, bottom, right, top))

        def may_hide(under: int, over: int) -> bool:
            if under in texts and over in texts:
                smaller, larger = sorted((texts[under][1], texts[over][1]))
                return larger < STAMP_SIZE_RATIO * smaller
            return under in texts and Box(*boxes[under]).shared_with(Box(*boxes[over])).height > 0

        return (
            unread > 0
            or any(b"/Font" in self._dictionary(form) for form in self._forms(named))
            or any(may_hide(*pair) for pair in overlapping(boxes))
            or any(
                not clip.contains(Box(*boxes[index]))
                for clip, within in _clips_of_text(content)
                for index, (place, _) in texts.items()
                if place in within
            )
        )

    def _forms(self, resources: bytes) -> Iterator[bytes]:
        """The resources of each form that these resources name, however deep. Pictures have none."""
        for number in _FORM.findall(resources):
            if inner := re.search(rb"/Resources (\d+) 0 R", self._dictionary(number)):
                yield inner[1]
                yield from self._forms(self._dictionary(inner[1]))
            elif b"/Subtype/Image" not in self._dictionary(number):
                raise _Doubt

    def _font(self, number: bytes) -> _Advances:
        if number not in self._fonts:
            glyphs = self._dictionary(_found(_DESCENDANT.search(self._dictionary(number)))[1])
            self._fonts[number] = _Advances(_found(_WIDTHS.search(glyphs))[1].split())
        return self._fonts[number]

    def _start(self, number: bytes) -> int:
        entry = self._first_entry + 20 * int(number)
        return self._pdf.index(b"\n", int(self._pdf[entry : entry + 10])) + 1

    def _dictionary(self, number: bytes) -> bytes:
        start = self._start(number)
        return self._pdf[start : self._pdf.index(b"\n", start)]

    def _stream(self, number: bytes) -> bytes:
        head = _found(_STREAM.match(self._pdf, self._start(number)))
        return b"\n" + zlib.decompress(self._pdf[head.end() : head.end() + int(head[1])])


def _clips_of_text(content: bytes) -> Iterator[tuple[Box, range]]:
    """Each clip that holds text: its box, and the part of the stream in which it is in force."""
    for clip in _CLIP.finditer(content):
        depth = 1
        for step in _SAVE_OR_RESTORE.finditer(content, clip.end()):
            depth += 1 if step[0] == b"\nq" else -1
            if not depth:
                break
        if content.find(b"\nBT ", clip.end(), step.start()) >= 0:
            path = content[content.rindex(b"\nq ", 0, clip.start()) : clip.start()].split()
            numbers = [float(word) for word in path if word not in (b"q", b"m", b"l", b"c", b"h")]
            xs, ys = numbers[0::2], numbers[1::2]
            yield Box(min(xs), min(ys), max(xs), max(ys)), range(clip.end(), step.start())


def _found(match: re.Match[bytes] | None) -> re.Match[bytes]:
    if not match:
        raise _Doubt
    return match
