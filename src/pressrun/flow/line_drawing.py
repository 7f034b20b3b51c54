"""Measures and draws one line of a paragraph."""

from typing import NamedTuple

from msgspec import Struct

from pressrun.flow.boxes import CannotSet, Link, Mark, filled
from pressrun.flow.paragraphs import ParagraphStyle
from pressrun.flow.text import TextStyle, Word
from pressrun.flow.words import Words

# The top and the thickness of each rule of an underline, as shares of the font's size below the baseline.
_UNDERLINES = {
    "": (),
    "single": ((0.09, 0.06),),
    "thick": ((0.07, 0.12),),
    "double": ((0.06, 0.04), (0.15, 0.04)),
}
_STRIKE = (-0.3, 0.06)
TIE = 1e-6  # A half rounds up, in whichever order the widths were added.


class Stretch(NamedTuple):
    """The pieces between two tabs."""

    first: int
    last: int
    x: float


class Line(Struct):
    right: int
    stretches: list[Stretch]
    gaps: list[tuple[TextStyle, float, float, str]]  # The style, ends and leader of each tab.
    label: tuple[TextStyle, float, Word] | None = None
    following: int | None = None  # The piece that begins the next line, if there is one.
    is_wrapped: bool = False
    overflowing: int = 0  # The first piece that did not fit, if it is wrapped.
    hangs: bool = False  # Whether the spaces at its end pass the edge.


def draw_line(
    style: ParagraphStyle, words: Words, line: Line, baseline: int, top: int, marks: list[Mark]
) -> tuple[str, int]:
    """Its operators, and the glyphs that it shows besides those of `words`. It adds to `marks`."""
    final = line.stretches[-1]
    end = final.x + words.width(final.first, final.last)
    is_broken = line.following is not None and not line.is_wrapped
    if is_broken:  # Spaces count before a line break.
        overhang = max(words.styles[final.last - 1].overhang, 0) if final.last > final.first else 0
        end = max(end, min(final.x + words.ends[final.last] - words.ends[final.first] + overhang, line.right))
    slack = max(line.right - end, 0) + TIE
    shift = slack if style.align == "right" else slack / 2 if style.align == "center" else 0
    if end > final.x or len(line.stretches) > 1 or line.label:
        start = line.label[1] if line.label else line.stretches[0].x
        if start + shift < style.visible[0] or end + shift > style.visible[1] + 1:
            raise CannotSet("it has text beyond the edge of its cell or of the page: mend the indents")
    if shift and line.gaps and final.last > final.first and words.styles[final.last - 1].look.spacing:
        raise CannotSet("it has tabs and spaced letters in a line that is not aligned left: use a table")
    widening = 0.0
    if style.align == "justify" and line.following and (line.is_wrapped or style.stretches_before_break):
        if is_broken and any(final.first <= at < final.last for at in words.drawings):
            raise CannotSet("it has a picture and a line break in a justified paragraph: align it left")
        spaces = "".join(words.texts[final.first : final.last]).rstrip("" if is_broken else " ").count(" ")
        widening = slack / spaces if spaces else 0

    operators, glyphs = "", 0
    if line.label:
        text, x, (width, codes, glyphs) = line.label
        if text.look.background:  # It reaches to the text.
            width = line.stretches[0].x - x
        operators += _shown(text, codes, x + shift, x + shift + width, baseline, top, marks)
    for text, left, right, leader in line.gaps:
        codes = ""
        if leader:
            width, code, bit = text.shaper.words[leader]
            codes, glyphs = code * int((right - left) / width), glyphs | bit
        operators += _shown(text, codes, left + shift, right + shift, baseline, top, marks)
    for stretch in line.stretches:
        x = stretch.x + shift
        for first, last in words.spans(stretch.first, stretch.last):
            text, width = words.styles[first], words.ends[last] - words.ends[first]
            if drawing := words.drawings.get(first):
                operators += f"q 1 0 0 1 {x:.0f} {-baseline} cm\n{drawing.operators}\nQ\n"
                marks += [(top, resource) for resource in drawing.resources]
            else:
                codes = "".join(words.codes[first:last])
                if widening and stretch is final:
                    width += widening * codes.count(text.shaper.space)
                    codes = widened(text, codes, widening)
                # Spaces are not decorated where a line wraps, nor highlighted where a paragraph ends.
                is_trimmed = line.is_wrapped or (text.look.background and line.following is None)
                right = min(x + width, line.right if widening else end + shift) if is_trimmed else x + width
                operators += _shown(text, codes, x, min(right, line.right), baseline, top, marks)
            x += width
    return operators, glyphs


def widened(style: TextStyle, codes: str, widening: float) -> str:
    """With so much more after each space, in whole twips."""
    space = style.shaper.space
    return codes.replace(space, f"{space}{-int(widening) * 1000 / style.shaper.size:.1f} ")


def _shown(
    style: TextStyle, codes: str, left: float, right: float, baseline: int, top: int, marks: list[Mark]
) -> str:
    y = baseline - style.rise
    text = f"{style.begin}{round(left)} {-y} Td[{codes}{style.end}" if codes else ""
    if not style.is_decorated or right <= left:
        return text
    look, size = style.look, style.shaper.size
    if look.background:
        text = filled(look.background, left, baseline - style.ascent, right, baseline + style.descent) + text
    rules = [(look.underline_colour or look.colour, *each) for each in _UNDERLINES[look.underline]]
    for colour, offset, thickness in [*rules, *[(look.colour, *_STRIKE)] * look.is_struck]:
        text += filled(colour, left, y + offset * size, right, y + (offset + thickness) * size)
    if look.url:
        marks.append((top, Link(look.url, left, right, baseline + style.descent - top)))
    return text
