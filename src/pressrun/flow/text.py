"""Text styles, and the shaping of words in them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import uharfbuzz as hb

from pressrun.flow.boxes import BLACK, CannotSet, Colour
from pressrun.flow.memo import VOCABULARY, Memo
from pressrun.pdf.font_catalogue import Face
from pressrun.pdf.fonts import Claim, Font

# Its width, its part of a TJ array, and its glyphs as a set of bits.
Word = tuple[float, str, int]

# LibreOffice measures text on a device with six dots to the twip.
_DOTS = 6
_LONGEST_WORD = 1000
# Scripts that run from left to right and break at spaces, with their punctuation and common symbols.
_SETTABLE = re.compile(
    "[ -~\xa0-\xac\xae-\u02c7\u02d8-\u02dd\u0300-\u052f\u1e00-\u1fff\u2010\u2011\u2013-\u2027\u202f-\u205e"
    "\u2070-\u20bf\u2100-\u27bf\ue000-\uf8ff]*"
)
_FIGURES = frozenset("0123456789.,:/%+-£$€")
_ESCAPES = {ord(character): f"\\{ord(character):03o}" for character in "()\\\r\n<"}
_SCRIPT_PERCENT = 58


class Fonts:
    """The fonts of one template. Each glyph that is used gets a bit, so that sets of them join quickly."""

    def __init__(self, salt: bytes) -> None:
        self._salt = salt
        self._fonts: dict[tuple[object, int], Font] = {}
        self._bits: dict[Font, dict[Claim, int]] = {}
        self._masks: dict[Font, int] = {}
        self._count = 0
        self._shapers: dict[tuple[Font, int, int, bool, int], Shaper] = {}
        self.embedded = Memo(self._embed)

    def shaper(self, face: Face, size: int, spacing: int, is_kerned: bool, slant: int = 0) -> "Shaper":
        if (face.path, face.index) not in self._fonts:
            font = Font(face, self._salt)
            twin = next((each for each in self._masks if each.resource == font.resource), font)
            self._fonts[face.path, face.index] = twin
            self._bits.setdefault(twin, {})
            self._masks = dict(sorted(({twin: 0} | self._masks).items(), key=lambda item: item[0].resource))
        key = self._fonts[face.path, face.index], size, spacing, is_kerned, slant
        if key not in self._shapers:
            self._shapers[key] = Shaper(self, *key)
        return self._shapers[key]

    def bit(self, font: Font, claim: Claim) -> int:
        bits = self._bits[font]
        if claim not in bits:
            bits[claim] = 1 << self._count
            self._masks[font] |= bits[claim]
            self._count += 1
        return bits[claim]

    def by_font(self, glyphs: int) -> Iterator[tuple[Font, int]]:
        """In an order that does not depend on what was set before."""
        return ((font, glyphs & mask) for font, mask in self._masks.items() if glyphs & mask)

    def _embed(self, key: tuple[Font, int, int]) -> tuple[bytes, ...]:
        font, glyphs, number = key
        return font.embed(
            frozenset([claim for claim, bit in self._bits[font].items() if bit & glyphs]), number
        )


class Shaper:
    """Shapes words in one font at one size."""

    def __init__(
        self, fonts: Fonts, font: Font, size: int, spacing: int, is_kerned: bool, slant: int
    ) -> None:
        self.font, self.size, self.spacing, self.is_kerned = font, size, spacing, is_kerned
        self._fonts, self._slant = fonts, slant
        self._dots_per_unit = size * _DOTS / font.face.face.upem
        self.words = Memo(self._word, VOCABULARY)
        # By a word and the first character of the next, which it is kerned against.
        self.words_before = Memo(self._word_before, VOCABULARY)
        self._glyphs = Memo(self._glyph)
        self._figures = Memo(self._figure)
        self._kerning = Memo(self._kern)
        self.space = f"<{font.face.shaper.get_nominal_glyph(32) or 0:04X}>"

    def twips(self, units: int) -> float:
        return int(units * self._dots_per_unit + 0.5) / _DOTS

    def _word(self, text: str) -> Word:
        # Amounts and dates seldom repeat, but their pairs of characters do.
        if len(text) > 2 and _FIGURES.issuperset(text) and "--" not in text:
            parts = [*map(self._figures.__getitem__, zip(text, text[1:] + " ", strict=True))]
        else:
            parts = self._shape(text)
        width, codes, glyphs = 0.0, "", 0
        for advance, code, bit in parts:
            width += advance
            codes += code
            glyphs |= bit
        return width, codes.replace(")(", ""), glyphs

    def _figure(self, pair: tuple[str, str]) -> Word:
        return self.words[pair[0]] if pair[1] == " " else self._word_before(pair[0] + pair[1])

    def _word_before(self, text: str) -> Word:
        width, codes, glyphs = self.words[text[:-1]]
        if units := self._kerning[text[-2:]]:
            return (
                width + units * self._dots_per_unit / _DOTS,
                f"{codes}{-units * self.font.scale:.0f} ",
                glyphs,
            )
        return width, codes, glyphs

    def _kern(self, pair: str) -> int:
        shaped = self._shaped(pair) if self.is_kerned else None
        if not shaped or len(shaped) != 2:
            return 0
        natural = sum(
            self.font.face.shaper.get_glyph_h_advance(info.codepoint) for info in shaped.glyph_infos
        )
        return int(sum(position.x_advance for position in shaped.glyph_positions or ()) - natural)

    def is_ligature(self, pair: str) -> bool:
        return len(self._shaped(pair)) < len(pair)

    def _shaped(self, text: str) -> hb.Buffer:
        buffer = hb.Buffer()
        buffer.add_codepoints([*map(ord, text)])
        buffer.language = "und"  # Or else the machine's locale would choose among glyphs.
        buffer.guess_segment_properties()
        hb.shape(
            self.font.face.shaper,
            buffer,
            {"kern": self.is_kerned},
        )
        return buffer

    def _shape(self, text: str) -> list[Word]:
        if len(text) > _LONGEST_WORD:
            raise CannotSet(f"it has a word of over {_LONGEST_WORD:,} characters")
        if not _SETTABLE.fullmatch(text):
            raise CannotSet("it has text other than Latin, Greek or Cyrillic, or an invisible character")
        if not text:
            return []
        shaped = self._shaped(text)
        infos = shaped.glyph_infos
        starts = [info.cluster for info in infos]
        return [
            self._glyphs[info.codepoint, text[start:end], position.position]
            for info, position, start, end in zip(
                infos, shaped.glyph_positions or (), starts, [*starts[1:], len(text)], strict=True
            )
        ]

    def _glyph(self, key: tuple[int, str, tuple[int, int, int, int]]) -> Word:
        glyph, text, (x_offset, y_offset, advance, _) = key
        if not glyph or (len(text) == 1 and text not in "\xa0\u2011\u202f" and not self.font.face.has(text)):
            raise CannotSet("it has a character that its font lacks: choose a font that has it")
        if y_offset or not text:
            raise CannotSet("it has an accent that its font does not join to the letter")
        if text in "\xa0\u2011":  # LibreOffice gives these the room of a slanted letter at a line's end.
            advance += round(self._slant * _DOTS / self._dots_per_unit)
        code = self.space if text == " " else f"({(chr(glyph >> 8) + chr(glyph & 255)).translate(_ESCAPES)})"
        before = round(x_offset * self.font.scale)
        after = round((self.font.face.shaper.get_glyph_h_advance(glyph) - advance) * self.font.scale) + before
        code = (f"{-before} " if before else "") + code + (f"{after} " if after else "")
        return self.twips(advance) + self.spacing, code, self._fonts.bit(self.font, (glyph, 0, text))


class Look(NamedTuple):
    """How some text is to look."""

    face: Face
    size: int
    colour: Colour = BLACK
    spacing: int = 0  # After each glyph.
    is_kerned: bool = False
    script: Literal["", "super", "sub"] = ""
    capitals: Literal["", "all", "small"] = ""
    underline: Literal["", "single", "double", "thick"] = ""
    underline_colour: Colour | None = None
    is_struck: bool = False
    background: Colour | None = None
    url: str | None = None
    has_leading: bool = True
    has_overhang: bool = True
    source: object = None  # Text is shaped across two styles only if this too is the same.


class TextStyle:
    """A look, made ready to set text in. Neighbouring text of one style is shaped together."""

    def __init__(self, fonts: Fonts, look: Look, scale_percent: int = 100) -> None:
        self.look = look
        whole = fonts.shaper(look.face, look.size, look.spacing, look.is_kerned)
        extents = look.face.shaper.get_font_extents("ltr")
        above, below = whole.twips(extents.ascender), whole.twips(-extents.descender)
        leading = int(whole.twips(max(extents.line_gap, 0)) + 0.5) if look.has_leading else 0
        self.ascent = int(above + 0.5) + leading
        self.descent = int(above + below + 0.5) + leading - self.ascent
        self.height = self.ascent + self.descent
        self.rise, self.is_small = 0, scale_percent < 100
        if look.script:
            scale_percent = scale_percent * _SCRIPT_PERCENT // 100
            # Its top, or its bottom, is level with that of text of the whole size.
            side = self.ascent if look.script == "super" else -self.descent
            self.rise = round(side * (100 - _SCRIPT_PERCENT) / 100)
        size = look.size * scale_percent // 100
        slant = (look.face.is_italic and look.has_overhang) * self.height // 12
        self.shaper = fonts.shaper(look.face, size, look.spacing, look.is_kerned, slant)
        colour = "0 g" if look.colour == BLACK else f"{look.colour} rg"
        spacing = f"{look.spacing} Tc " if look.spacing else ""
        self.begin = f"BT{self.shaper.font.resource} {size} Tf {colour} {spacing}"
        self.end = "]TJ 0 Tc ET\n" if look.spacing else "]TJ ET\n"
        # What the end of a line adds to the width: room for a slanted letter, and no spacing after the last.
        self.overhang = slant - look.spacing
        self.is_decorated = bool(look.underline or look.is_struck or look.background or look.url)
        self.small = TextStyle(fonts, look._replace(capitals=""), 80) if look.capitals == "small" else None
