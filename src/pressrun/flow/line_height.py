"""Finds the height of a line, by LibreOffice's rules."""

from typing import NamedTuple

from pressrun.flow.boxes import CannotSet
from pressrun.flow.line_drawing import Line
from pressrun.flow.paragraphs import ParagraphStyle
from pressrun.flow.text import TextStyle
from pressrun.flow.words import Words


class Extent(NamedTuple):
    ascent: int
    descent: int
    # The heights of which proportional line spacing adds a share: above the line, and below a last line.
    text_height: int
    last_height: int

    @classmethod
    def of(cls, text: TextStyle) -> "Extent":
        return cls(text.ascent, text.descent, text.height, text.height)


def line_extent(style: ParagraphStyle, words: Words, line: Line) -> Extent:
    first, end = line.stretches[0].first, line.stretches[-1].last
    if first == len(words.texts) and not line.label:
        return Extent.of(style.text if first else style.empty_text)
    tallest, text_height, last_tried = _tried(style, words, line)
    ascent = descent = height = 0
    texts: list[TextStyle] = []
    if line.label:  # It is at least as high as the text that was measured last.
        texts.append(label := line.label[0])
        ascent = max(label.ascent, last_tried.ascent)
        height = max(ascent + label.descent, last_tried.height)
        descent = height - ascent
    is_opening = not first and not style.is_continued
    for start, stop in words.spans(first, end):
        if picture := words.drawings.get(start):
            _check_uncut(style, picture.height)
            ascent = max(ascent, picture.height)
            height = max(picture.height, tallest) if picture.height > height else height
            continue
        text, content = words.styles[start], "".join(words.texts[start:stop])
        if style.align != "left" and line.is_wrapped and first < start < stop == end and content.isspace():
            continue
        texts.append(text)
        # Spaces and tabs have no height in a paragraph's first line, but the spacing after letters has.
        if is_opening and not content.strip("\t" if text.look.spacing else " \t"):
            continue
        ascent, descent = max(ascent, text.ascent), max(descent, text.descent)
        if text.height > height:
            height = text.height
            text_height = height if content.strip("\t") else text_height
    if not height:
        is_broken = line.following is not None and words.texts[line.following - 1] == "\n"
        blank = max(texts or [last_tried], key=lambda each: each.height) if is_broken else style.text
        ascent, descent = blank.ascent, blank.descent
    texts = texts or [style.text]
    if not words.texts:
        texts = [style.empty_text]
    last_height = max([each.ascent for each in texts]) + max([each.descent for each in texts])
    return Extent(ascent, max(descent, height - ascent), text_height, last_height)


def _tried(style: ParagraphStyle, words: Words, line: Line) -> tuple[int, int, TextStyle]:
    """Of all that was measured for a line, fitting or not: the tallest, the tallest text, and the last."""
    first, end = line.stretches[0].first, line.stretches[-1].last
    if not words.texts:
        return 0, style.empty_text.height, style.empty_text
    is_overfull = line.is_wrapped and not line.hangs
    last = style.text if first in words.drawings else words.styles[first]
    tallest = text_height = last.height
    for start, _ in words.spans(first, line.overflowing + 1 if is_overfull else end):
        if picture := words.drawings.get(start):
            tallest = max(tallest, picture.height if start < end else style.text.height)
            continue
        if start < end or (start == end and style.align == "left" and end - 1 not in words.drawings):
            last = words.styles[start]
        if words.styles[start].height > tallest:
            tallest = text_height = words.styles[start].height
    picture = words.drawings.get(end - 1)
    if picture and is_overfull and style.fits_last_picture and end not in words.drawings:
        return picture.height, picture.height, last
    return tallest, text_height, last


def _check_uncut(style: ParagraphStyle, picture_height: int) -> None:
    rule, amount = style.spacing
    if (rule == "percent" and amount < 100) or (rule == "exact" and picture_height > amount * 4 // 5):
        raise CannotSet("it has a picture that its line spacing cuts off: choose Single")


def spaced(style: ParagraphStyle, extent: Extent, is_first: bool) -> tuple[int, int, int]:
    """A line's ascent and height with the line spacing, and what that adds below a last line."""
    rule, amount = style.spacing
    ascent, descent, text_height, last_height = extent
    height = ascent + descent
    if rule == "exact":
        return amount * 4 // 5, amount, 0
    if rule == "at least":
        return max(amount, height) - descent, max(amount, height), 0
    below = max(last_height * (amount - 100) // 100, 0)
    if not is_first:
        added = int(text_height * (amount - 100) / 100)
        return ascent + added, height + added, below
    if amount < 100:
        height = height * amount // 100
        return height * 4 // 5, height, 0
    return ascent, height, below
