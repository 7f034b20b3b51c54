"""Turns a line of text into glyphs, from whichever fonts have them."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import uharfbuzz as hb

from pressrun.model.errors import RenderError
from pressrun.model.messages import missing_glyph
from pressrun.pdf.direction import visual_runs
from pressrun.pdf.font_catalogue import Catalogue, Face
from pressrun.pdf.fonts import Claim, Font

_CACHED_LINES = 4096
_CACHED_LENGTH = 200
_CACHED_CLUSTERS = 16_384
_CACHED_CLUSTER_LENGTH = 8
# Latin, Greek and Cyrillic letters, punctuation and currencies: one glyph each, whatever stands beside it.
_PLAIN = re.compile(
    "[ -~\xa1-\xac\xae-\u024f\u0370-\u0482\u048a-\u052f\u1e00-\u1fff\u2010-\u2027\u20a0-\u20bf\u2212]"
)
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U000e0fff]"
)

# A font, the operators that show some text in it, and what they use of it.
Run = tuple[Font, str, str | tuple[Claim, ...]]
# The width in thousandths of the size, and the runs from left to right.
Line = tuple[float, tuple[Run, ...]]


class Typeface:
    """A font, with all the others behind it."""

    def __init__(self, face: Face, catalogue: Catalogue, font_of: Callable[[Face], Font]) -> None:
        self.font = font_of(face)
        self._catalogue = catalogue
        self._font_of = font_of
        self.widths: dict[str, int] = {}
        self.codes: dict[int, str] = {}
        self.widest = 0
        self._known: set[str] = set()
        self._cached_shape = lru_cache(_CACHED_LINES)(self._shape)
        self._cached_choice = lru_cache(_CACHED_CLUSTERS)(self._choose)

    def line(self, text: str, kerned: bool, right_to_left: bool) -> Line:
        """Unless it is kerned, plain text needs no shaping, and is set as a viewer sets it in a field."""
        if not kerned and not right_to_left and self.learn(text):
            width = sum(map(self.widths.__getitem__, text))
            return width, ((self.font, f"<{text.translate(self.codes)}>Tj", text),)
        shape = self._cached_shape if len(text) <= _CACHED_LENGTH else self._shape
        return shape(text, kerned, right_to_left)

    def learn(self, text: str) -> bool:
        """Whether it is plain. If so, `widths`, `widest` and `codes` now cover its characters."""
        if self._known.issuperset(text):
            return True
        for character in set(text) - self._known:
            glyph = self.font.face.shaper.get_nominal_glyph(ord(character))
            if not glyph or not _PLAIN.match(character):
                return False
            self.widths[character] = self.font.advance(glyph)
            self._known.add(character)
            self.widest = max(self.widest, self.widths[character])
            self.codes[ord(character)] = f"{glyph:04X}"
        return True

    def _shape(self, text: str, kerned: bool, right_to_left: bool) -> Line:
        width, runs = 0.0, []
        for piece, backwards in visual_runs(text, right_to_left):
            parts = list(self._by_font_and_script(piece))
            for face, part in reversed(parts) if backwards else parts:
                advance, run = _shape_run(self._font_of(face), part, kerned, backwards)
                width += advance
                runs.append(run)
        return width, tuple(runs)

    def _by_font_and_script(self, text: str) -> Iterator[tuple[Face, str]]:
        face, script, part = self.font.face, "", ""
        for cluster in clusters(text):
            choose = self._cached_choice if len(cluster) <= _CACHED_CLUSTER_LENGTH else self._choose
            next_face, next_script = choose(cluster, face if part else None, script)
            if part and (next_face is not face or script not in ("", next_script)):
                yield face, part
                part = ""
            face, script, part = next_face, next_script, part + cluster
        if part:
            yield face, part

    def _choose(self, cluster: str, face: Face | None, script: str) -> tuple[Face, str]:
        """Its font and script, given those of the text before it."""
        # Spaces and punctuation stay with the words around them.
        if cluster[0].isalnum() or not (face and face.has(_INVISIBLE.sub("", cluster))):
            face = self._find_face(cluster)
        # The standard library has no scripts, but a letter's name begins with its script.
        return face, unicodedata.name(cluster[0], "").partition(" ")[0] if cluster[0].isalpha() else script

    def _find_face(self, cluster: str) -> Face:
        visible = _INVISIBLE.sub("", cluster)
        composed = unicodedata.normalize("NFC", visible)
        if visible.isspace() and unicodedata.category(visible[0]) == "Zs":
            return self.font.face  # HarfBuzz makes any kind of space from the plain one.
        if not any(unicodedata.category(character) == "Cc" for character in visible):
            for face in chain([self.font.face], self._catalogue.fallbacks(self.font.face)):
                if face.has(visible) or face.has(composed):
                    return face
        raise RenderError(missing_glyph(cluster))


def load_typefaces(folder: Path, files: Mapping[str, tuple[str, int]], salt: bytes) -> dict[str, Typeface]:
    catalogue = Catalogue(folder / "fonts")
    fonts: dict[str, Font] = {}

    @cache
    def font_of(face: Face) -> Font:
        font = Font(face, salt)
        return fonts.setdefault(font.resource, font)  # Two files may hold the same font.

    loaded = {
        file: Typeface(Face(folder / file[0], file[1]), catalogue, font_of) for file in set(files.values())
    }
    return {name: loaded[file] for name, file in files.items()}


def clusters(text: str) -> list[str]:
    """Each character with its marks."""
    if text.isascii() or text.replace(" ", "").isalnum():
        return list(text)
    found: list[str] = []
    for character in text:
        if found and (unicodedata.category(character)[0] == "M" or _INVISIBLE.match(character)):
            found[-1] += character
        else:
            found.append(character)
    return found


def _shape_run(font: Font, text: str, kerned: bool, backwards: bool) -> tuple[float, Run]:
    buffer = hb.Buffer()
    buffer.add_codepoints([*map(ord, text)])
    buffer.direction = "rtl" if backwards else "ltr"
    buffer.language = "und"  # Or else the machine's locale would choose among glyphs.
    buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    buffer.guess_segment_properties()
    is_plain = not kerned and buffer.script in ("Latn", "Grek", "Cyrl", None)
    hb.shape(font.face.shaper, buffer, {"kern": False, "liga": False} if is_plain else {})
    infos: list[Any] = buffer.glyph_infos
    starts = [info.cluster for info in infos]
    ordered = sorted(set(starts))
    ends = dict(zip(ordered, [*ordered[1:], len(text)], strict=False))

    width, operators = 0.0, ["["]
    claims: list[Claim] = []
    previous, is_spelt, meaning = -1, False, ""
    for info, position, start, following in zip(
        infos, buffer.glyph_positions or (), starts, [*starts[1:], -1], strict=False
    ):
        glyph = info.codepoint
        if start == previous:
            claims.append((glyph, 2, ""))
        else:
            previous, meaning = start, text[start : ends[start]]
            # Where glyphs and characters do not pair off, the text is spelt out for search and copy.
            is_spelt = following == start or (backwards and bool(unicodedata.mirrored(meaning[0])))
            if is_spelt:
                operators.append(f"]TJ/Span<</ActualText<FEFF{meaning.encode('utf-16-be').hex()}>>>BDC[")
            elif backwards:
                meaning = meaning[::-1]  # Readers turn a whole word round, the letters of a ligature too.
            claims.append((glyph, int(is_spelt), meaning))
        if not glyph:
            raise RenderError(missing_glyph(meaning))
        advance, shown = font.show(glyph, *position.position)
        width += advance
        operators.append(shown)
        if is_spelt and following != start:
            operators.append("]TJ EMC[")
    shown = "".join([*operators, "]TJ"]).replace("> <", "").replace("[]TJ", " ")
    return width, (font, shown, tuple(claims))
