"""Rows and cells: their sizes, shading and borders."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from msgspec import Struct

from pressrun.flow.boxes import Border, Borders, Box, Colour, filled, width_of
from pressrun.flow.memo import Memo
from pressrun.flow.paragraphs import Lines


class Cell(NamedTuple):
    left: int
    right: int
    top_padding: int = 0
    bottom_padding: int = 0
    borders: Borders = Borders()
    shading: Colour | None = None
    align: Literal["top", "center", "bottom"] = "top"
    is_merged: bool = False  # With the cell above or below it.
    continues: bool = False  # It is part of the cell above it, and its own content is not shown.

    def drop(self, slack: int) -> int:
        """How far its alignment lowers content that leaves so much room."""
        return {"top": 0, "center": max(slack, 0) // 2, "bottom": max(slack, 0)}[self.align]


class RowStyle:
    """All of a row but its content. Rows that share one also share their drawn borders."""

    def __init__(
        self,
        cells: Sequence[Cell],
        height: int = 0,
        is_exact: bool = False,
        may_split: bool = True,
        keeps_with_next: bool = False,
        is_rest: bool = False,
    ) -> None:
        self.is_rest = is_rest  # It began on the page before.
        self.cells, self.height, self.is_exact = cells, height, is_exact
        self.may_split, self.keeps_with_next = may_split and not is_exact, keeps_with_next
        self.continues = any(cell.continues for cell in cells)
        self.is_aligned = any(cell.align != "top" for cell in cells)
        self.bottom_padding = max(cell.bottom_padding for cell in cells)
        self.bottom_line = max(width_of(cell.borders.bottom) for cell in cells)
        self.last_edge = edge_between(self, None, 0)
        # By the row above it on the page, the row before it in the table, and the height of the content.
        self.frames = Memo(self._frame)
        self.with_cells = Memo(self._with_cells)

    def _with_cells(self, cells: tuple[Cell, ...]) -> "RowStyle":
        return RowStyle(cells, self.height, self.is_exact, self.may_split, self.keeps_with_next)

    @cached_property
    def parts(self) -> tuple["RowStyle", "RowStyle"]:
        """The styles of the row before and after a page break that goes through it."""
        cells = [cell._replace(align="top") for cell in self.cells]
        return RowStyle(cells), RowStyle(self.cells, keeps_with_next=self.keeps_with_next, is_rest=True)

    def top_space(self, above: "RowStyle | None") -> int:
        """All cells of a row begin at one height, below the thickest border and the largest padding."""
        own = max(cell.top_padding + width_of(cell.borders.top) for cell in self.cells)
        return max(own, above.bottom_line + max(cell.top_padding for cell in self.cells)) if above else own

    def _frame(self, key: tuple["RowStyle | None", "RowStyle | None", int]) -> tuple[int, int, str, str]:
        """The row's height, the space above its content, and its shading and borders from that point."""
        above, previous, content = key
        top = self.top_space(previous)
        height = self.height if self.is_exact else max(self.height, top + content + self.bottom_padding)
        start, end = -top, height - top
        fills = [
            filled(colour, left, start, right, end)
            for left, right, colour in _runs([(cell.left, cell.right, cell.shading) for cell in self.cells])
            if isinstance(colour, str)
        ]
        sides: dict[int, Border | None] = {}
        for cell in self.cells:
            sides[cell.left] = _stronger(sides.get(cell.left), cell.borders.left)
            sides[cell.right] = cell.borders.right
        lines = [border.down(x, start, end) for x, border in sides.items() if border]
        # At the top of a later page, a cell with no top border shows its bottom border there.
        upper = above or (self if previous or self.is_rest else None)
        return height, top, "".join(fills), "".join(lines) + edge_between(upper, self, start, not above)


class Stack(Box, gc=False):
    """The content of a cell that holds more than one plain paragraph."""

    blocks: Sequence["Block"]
    is_shaded: bool = False


EMPTY = Stack(0, 0, "", 0, (), ())
Row = tuple[RowStyle, Sequence[Lines | Stack]]


class MergedCell(NamedTuple):
    first: int  # The indexes of its rows.
    last: int
    box: Lines | Stack
    look: Cell
    odd_rows: frozenset[int]  # Those in which its part has other shading or borders of its own.


class Table(Struct):
    rows: Sequence[Row]
    headings: int = 0  # So many of its first rows are repeated on each page.
    starts_page: bool = False
    frame: object = None  # As of a paragraph.
    merged: Mapping[int, Sequence[MergedCell]] = {}  # By each row that they are part of.
    # Where it goes on after a page break, and what is left of that row if the break went through it.
    next_row: int = 0
    rest_of_row: Row | None = None


Block = Lines | Table


def edge_between(above: RowStyle | None, below: RowStyle | None, y: int, starts_page: bool = False) -> str:
    """The border between two rows, or at the top or bottom of a table."""
    upper, lower = above.cells if above else (), below.cells if below else ()
    stretches = []
    for left, right in pairwise(sorted({x for cell in (*upper, *lower) for x in (cell.left, cell.right)})):
        over, under = (next((c for c in row if c.left <= left < c.right), None) for row in (upper, lower))
        border = _stronger(over.borders.bottom if over else None, under.borders.top if under else None)
        if starts_page and under and under.borders.top:
            border = under.borders.top
        is_within = over and under and over.is_merged and under.continues and not starts_page
        stretches.append((left, right, None if is_within else border))
    # It reaches to the outside of the upright borders, so that the corners are closed.
    overhang = max((width_of(cell.borders.left) for cell in (*upper, *lower)), default=0) / 2
    return "".join(
        border.across(left - overhang, right + overhang, y)
        for left, right, border in _runs(stretches)
        if isinstance(border, Border)
    )


def _stronger(first: Border | None, second: Border | None) -> Border | None:
    return second if _weight(second) >= _weight(first) else first


def _weight(border: Border | None) -> tuple[int, bool]:
    """As in Word, dots and dashes give way to any other line."""
    if not border:
        return 0, False
    return 1 if border.pattern in ("dotted", "dashed") else border.width, border.pattern == "solid"


def _runs(stretches: Sequence[tuple[int, int, object]]) -> Iterator[tuple[int, int, object]]:
    """Neighbours of one value as one."""
    left = stretches[0][0]
    for (_, right, value), following in zip(stretches, [*stretches[1:], None], strict=True):
        if not following or following[2] != value:
            yield left, right, value
            left = right
