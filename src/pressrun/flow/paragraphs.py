"""A paragraph's style and content, and the lines that it is set in."""

import re
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from pressrun.flow.boxes import Borders, Box, CannotSet, Colour, Drawing, Float
from pressrun.flow.text import TextStyle

# A stretch of one style. In text, `\t` is a tab and `\n` breaks the line.
Span = tuple[TextStyle, str | Drawing]

_LOWER_CASE = re.compile(r"([^\x00-\x60\x7b-\xde\xf7]+)")


class TabStop(NamedTuple):
    x: int
    align: Literal["left", "center", "right", "decimal"] = "left"
    leader: str = ""  # The character that fills the gap.


class LineSpacing(NamedTuple):
    rule: Literal["percent", "exact", "at least"] = "percent"
    amount: int = 100


class ParagraphStyle(Struct, frozen=True, kw_only=True):
    left: int  # Where lines begin and end, with the indents.
    right: int
    first_left: int
    origin: int  # The left edge without indents, from which default tab stops count.
    edge: int  # The right edge without indents.
    visible: tuple[int, int]  # Text beyond these would be cut off, by a cell or by the paper.
    text: TextStyle  # It gives a blank line its height.
    empty_text: TextStyle  # It gives an empty paragraph its height.
    align: Literal["left", "center", "right", "justify"] = "left"
    before: int = 0
    after: int = 0
    # It drops its spacing towards a neighbour of a family that it is snug with.
    families: frozenset[object] = frozenset()
    snug_with: frozenset[object] = frozenset()
    adds_spacing: bool = False  # Otherwise the larger of two neighbours' spacings counts.
    spacing: LineSpacing = LineSpacing()
    tabs: tuple[TabStop, ...] = ()
    tab_interval: int = 720
    tabs_pass_edge: bool = False  # Whether text may follow a left tab stop that lies beyond the edge.
    stretches_before_break: bool = True  # Whether a line that ends in `\n` is justified.
    fits_last_picture: bool = False  # Whether a line that wraps after a picture may be as low as that.
    last_leading: int = 0  # What line spacing adds if it ends a cell or a header.
    is_continued: bool = False  # It began on the page before.
    frame: object = None  # For the caller, who may take it out of the text.
    starts_page: bool = False
    keeps_with_next: bool = False
    keeps_together: bool = False
    fewest_lines: int = 1  # On each side of a page break.
    borders: Borders | None = None
    shading: Colour | None = None


class Label(NamedTuple):
    """The number or bullet of an item in a list."""

    style: TextStyle
    text: str
    align: Literal["left", "center", "right"]
    suffix: Literal["\t", " ", ""]
    tab: int | None  # A stop for the suffix, beside the paragraph's own.


class Lines(Box, gc=False):
    """A paragraph that is set. As a box, it is the paragraph alone with its spacing, as in a cell."""

    style: ParagraphStyle
    bottoms: Sequence[int]  # Of each line. The first begins at `style.before`.
    trailing: int  # What line spacing adds below the last line.
    spans: Sequence[Span]  # To set it again, around an obstacle or up to a page break.
    label: Label | None = None
    floats: tuple[Float, ...] = ()
    rest: "Lines | None" = None  # What follows, if these are the lines before a page break.
    hangs: bool = False  # Whether the spaces at the end of its last line pass the edge.
    parts: "dict[int, Lines] | None" = None  # Its first lines, by their number.
    is_shaded: ClassVar = False  # Shading is drawn when paragraphs are stacked.


def _upper(text: str) -> str:
    return text.replace("ß", "ẞ").upper()


def joined(spans: Sequence[Span]) -> list[Span]:
    """The spans as they are shaped: none empty, neighbours of one style as one, and capitals applied."""
    found: list[Span] = []
    for style, content in spans:
        parts: list[Span] = [(style, content)]
        if style.look.capitals and isinstance(content, str):
            if len(_upper(content)) != len(content):
                raise CannotSet("it has a letter with no capital in text that is shown in capitals")
            cases = _LOWER_CASE.split(content) if style.small else [content]
            parts = [
                (style.small if index % 2 and style.small and each != each.upper() else style, _upper(each))
                for index, part in enumerate(cases)
                for each in (part if index % 2 else [part])
            ]
        for part in parts:
            if found and found[-1][0] is part[0] and type(part[1]) is str and type(found[-1][1]) is str:
                found[-1] = part[0], found[-1][1] + part[1]
            elif part[1]:
                found.append(part)
    return found
