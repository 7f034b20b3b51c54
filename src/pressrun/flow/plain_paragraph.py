"""Sets the text that records mostly give: one style, with no tabs, pictures or decoration.

It gives what `set_paragraph` gives, in half the time, and leaves all that is unusual to it.
"""

from pressrun.flow.breaks import pieces
from pressrun.flow.line_breaking import ROUNDING
from pressrun.flow.line_drawing import TIE, widened
from pressrun.flow.line_height import Extent, spaced
from pressrun.flow.lines import set_paragraph
from pressrun.flow.paragraphs import Lines, ParagraphStyle
from pressrun.flow.text import TextStyle
from pressrun.flow.words import MOST_CHARACTERS, shaped

_SHORT_CHARACTERS = 40


class PlainParagraph:
    """A paragraph whose styles are known, and whose text each record gives."""

    def __init__(self, style: ParagraphStyle, text_style: TextStyle) -> None:
        self._style, self._text_style = style, text_style
        self._words = text_style.shaper.words
        extent = Extent.of(text_style)
        self._first_line, self._later_line = (spaced(style, extent, is_first) for is_first in (True, False))
        self._share = {"center": 0.5, "right": 1.0}.get(style.align, 0.0)
        self._below = style.last_leading + style.after
        look = text_style.look
        is_seen = style.visible[0] <= min(style.left, style.first_left) and style.right <= style.visible[1]
        self._is_usual = is_seen and not (text_style.is_decorated or look.capitals or look.spacing)

        # What a single word needs.
        ascent, height, _ = self._first_line
        self._room = style.right - style.first_left - text_style.overhang if self._is_usual else -1
        self._place = f" {text_style.rise - style.before - ascent} Td["
        self._bottoms = [style.before + height]
        self._depth = style.before + ascent + (height - ascent) // 2

    def set(self, text: str) -> Lines:
        style, look = self._style, self._text_style
        spans = ((look, text),)
        if " " not in text and 0 < len(text) < _SHORT_CHARACTERS and text.isprintable():
            width, codes, glyphs = self._words[text]
            if width <= self._room:
                x = round(style.first_left + (self._room - width + TIE) * self._share)
                bottoms, drawn = self._bottoms, f"{look.begin}{x}{self._place}{codes}{look.end}"
                height, trailing = bottoms[0] + self._below, self._first_line[2]
                return Lines(height, self._depth, drawn, glyphs, (), style, bottoms, trailing, spans)
        is_plain = self._is_usual and text[:1].strip() and len(text) <= MOST_CHARACTERS
        if is_plain and "\t" not in text and "\n" not in text and (lines := self._wrapped(text)):
            return lines
        return set_paragraph(style, spans)

    def _wrapped(self, text: str) -> Lines | None:
        """None if a line must end within a word or a path."""
        style, look = self._style, self._text_style
        texts, words, right = pieces(text), self._words, style.right - look.overhang
        # Of each line: its left edge, its codes, and the place and the index of its last piece.
        rows: list[tuple[int, str, float, int]] = []
        left = style.first_left
        x, start, codes, glyphs, limit = float(left), 0.0, "", 0, right + ROUNDING
        for index, (width, code, bits) in enumerate(shaped(look.shaper, texts)):
            if x + width > limit and x + (shown := words[texts[index].rstrip(" ")][0]) > limit:
                if not codes or "/" in texts[index] or style.left + shown > limit:
                    return None
                rows.append((left, codes, start, index - 1))
                x = left = style.left
                codes = ""
            start = x
            x += width
            codes += code
            glyphs |= bits
        rows.append((left, codes, start, len(texts) - 1))

        y, drawn, first = style.before, "", 0
        bottoms: list[int] = []
        for left, codes, start, last in rows:
            ascent, height, trailing = self._later_line if bottoms else self._first_line
            if style.align != "left":
                slack = max(right - start - words[texts[last].rstrip(" ")][0], 0) + TIE
                left = round(left + slack * self._share)
                if style.align == "justify" and last + 1 < len(texts):
                    spaces = "".join(texts[first : last + 1]).rstrip(" ").count(" ")
                    codes = widened(look, codes, slack / spaces) if spaces else codes
                first = last + 1
            drawn += f"{look.begin}{left} {look.rise - y - ascent} Td[{codes}{look.end}"
            bottoms.append(y := y + height)
        depth = y - height + ascent + (height - ascent) // 2
        return Lines(y + self._below, depth, drawn, glyphs, (), style, bottoms, trailing, ((look, text),))
