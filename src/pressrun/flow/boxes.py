"""The values that every step of the layout shares: finished boxes, drawings, links and borders."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

Colour = str  # Red, green and blue from 0 to 1, as a PDF writes them.
BLACK, WHITE = "0 0 0", "1 1 1"
_DASHES = {"dotted": (1, 2), "dashed": (8, 4)}


class CannotSet(Exception):
    """The layout of this content is not known for certain. The message says why, and quotes no text."""


class Resource(Struct, frozen=True):
    """A picture or form that operators paint by `name`. Only a document that shows it holds it."""

    name: str  # With its slash.
    # Its objects, given the number of the first, which is the XObject itself.
    objects: Callable[[int], Sequence[bytes]]


class Drawing(Struct, frozen=True):
    """PDF operators that paint in twips, with the origin at the lower left corner of the drawing."""

    width: int
    height: int
    operators: str
    resources: tuple[Resource, ...] = ()


class Link(NamedTuple):
    url: str
    left: float
    right: float
    height: int


class Obstacle(NamedTuple):
    """An area that text keeps out of, and the sides of it on which text may stand."""

    left: int
    top: int
    right: int
    bottom: int
    sides: Literal["both", "left", "right", "largest", "none"]
    has_outline: bool = False  # Text may follow an outline within the area, which is not known.

    def lowered(self, distance: int) -> "Obstacle":
        return self._replace(top=self.top + distance, bottom=self.bottom + distance)


class Float(Struct, frozen=True):
    """Content that stands apart from the text, on the page of the paragraph that it belongs to."""

    content: "Box"
    top: int  # Of the content, from the top of the page or of the paragraph.
    is_fixed_to_page: bool
    order: int  # Below zero, it lies behind the text.
    obstacle: Obstacle | None = None  # From the top of the content.
    # If a tall header or footer moves the body's top or bottom, it moves by these shares of that.
    follows_margins: tuple[float, float] = (0, 0)
    # The side to which it is aligned, if any, and its extent from the top of the content.
    alignment: tuple[str, int, int] | None = None
    is_by_column: bool = False  # Its place across the page counts from where the text begins.


# Something that the page must know of, and the height at which it stands.
Mark = tuple[int, Link | Resource | Float]


class Box(Struct, gc=False):
    """Finished content. Its operators count from its top, so that one translation puts it anywhere."""

    height: int
    depth: int  # How far down its text and pictures reach.
    operators: str
    glyphs: int  # A set of bits, which `text.Fonts` gives out.
    marks: tuple[Mark, ...]


class Border(NamedTuple):
    width: int  # Of both lines and their gap, if it is double.
    colour: Colour
    pattern: Literal["solid", "double", "dotted", "dashed"] = "solid"
    space: int = 0  # Between it and the text of a paragraph.

    def across(self, left: float, right: float, top: float) -> str:
        return self._line(left, top + self.width / 2, right, top + self.width / 2)

    def down(self, middle: float, top: float, bottom: float) -> str:
        return self._line(middle, top, middle, bottom)

    def _line(self, x1: float, y1: float, x2: float, y2: float) -> str:
        width, shifts = (self.width / 3, (-1, 1)) if self.pattern == "double" else (self.width, (0,))
        dx, dy = (width, 0) if x1 == x2 else (0, width)
        path = "".join(
            f"{x1 + dx * n:g} {-y1 - dy * n:g} m {x2 + dx * n:g} {-y2 - dy * n:g} l " for n in shifts
        )
        stroke = f"{self.colour} RG {width:g} w {path}S\n"
        if dashes := _DASHES.get(self.pattern):
            return f"[{dashes[0] * self.width} {dashes[1] * self.width}]0 d {stroke}[]0 d "
        return stroke


class Borders(NamedTuple):
    top: Border | None = None
    left: Border | None = None
    bottom: Border | None = None
    right: Border | None = None


def obstacles_of(marks: Sequence[Mark], top: int) -> list[Obstacle]:
    return [
        mark.obstacle.lowered(mark.top if mark.is_fixed_to_page else top + y + mark.top)
        for y, mark in marks
        if isinstance(mark, Float) and mark.obstacle
    ]


def width_of(border: Border | None) -> int:
    return border.width if border else 0


def filled(colour: Colour, left: float, top: float, right: float, bottom: float) -> str:
    return f"{colour} rg {left:.1f} {-bottom:.1f} {right - left:.1f} {bottom - top:.1f} re f\n"


def lowered(operators: str, distance: int) -> str:
    return f"q 1 0 0 1 0 {-distance} cm\n{operators}Q\n" if distance and operators else operators
