"""A quick first look for unseen content in a PDF that Typst wrote.

The full check costs a third of a Typst render. Typst writes all ordinary text in one form, which a few
patterns can measure in a fraction of that time. So the full check runs only where this look leaves a doubt.
"""

import codecs
import re
import zlib
from collections.abc import Iterator

from pressrun.pdf.visibility.geometry import TEXT_HEIGHT_EM, overlapping

_PAGE = re.compile(
    rb"\n<</Type/Page/Resources (\d+) 0 R/MediaBox\[0 0 (\S+) (\S+?)\][^\n]*?/Contents (\d+) 0 R"
)
_FONT = re.compile(rb"/f(\d+) (\d+) 0 R")
_FORM = re.compile(rb"/x\d+ (\d+) 0 R")
_DESCENDANT = re.compile(rb"/DescendantFonts\[(\d+) 0 R")
_WIDTHS = re.compile(rb"/W\[([^\[\]]*)\]")
_STREAM = re.compile(rb"<</Length (\d+).*\nstream\n")
# At an upright place: either text, with its font, size and glyphs, or a filled box with its width and height.
_MARK = re.compile(
    rb"\nq 1 0 0 -1 (\S+) (\S+) cm(?:"
    rb".*\nBT \d Tr/f(\d+) (\S+) Tf 1 0 0 -1 0 0 Tm\[?\(\\000(.*)\)\]?T[Jj]\nET"
    rb"|/c\d+ cs [^m]* 0 0 m (\S+) 0 l \S+ (\S+) l 0 \S+ l\nh\n[fB])"
)
_SLANTED_TEXT = re.compile(rb"\nq -?0\.(?:0[2-9]|[1-9])\d* -?0\.(?:0[2-9]|[1-9]).*\nBT .*\nET")
_GLYPH = re.compile(rb"(\\[0-7]{3}|\\.|[^\\])(?:\)(-?[0-9.]+)\()?", re.DOTALL)
_CLIP = re.compile(rb"\nW\*?\nn")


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
        boxes, texts = [], set()
        for x, y, font, size, glyphs, box_width, box_height in _MARK.findall(content):
            left, bottom = float(x), float(y)
            if not font:
                boxes.append((left, bottom - float(box_height), left + float(box_width), bottom))
                continue
            em = float(size)
            right = left + sum(map(fonts[font].__getitem__, glyphs.split(rb"\000"))) * em / 1000
            top = bottom + TEXT_HEIGHT_EM * em
            if not (0 <= left <= right <= width and bottom >= 0 and top <= height):
                return True
            texts.add(len(boxes))
            boxes.append((left, bottom, right, top))
        others = content.count(b"\nBT ") - len(texts)
        return (
            (others > 0 and others != len(_SLANTED_TEXT.findall(content)))
            or any(b"/Font" in self._dictionary(form) for form in self._forms(named))
            or any(_clips_text(content, clip.end()) for clip in _CLIP.finditer(content))
            or any(earlier in texts for earlier, _ in overlapping(boxes))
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


def _clips_text(content: bytes, start: int) -> bool:
    """Whether the clip set at `start` is still in force at the next text, which has a `q` of its own."""
    text = content.find(b"\nBT ", start)
    return text >= 0 and content.count(b"\nq ", start, text) > content.count(b"\nQ", start, text)


def _found(match: re.Match[bytes] | None) -> re.Match[bytes]:
    if not match:
        raise _Doubt
    return match
