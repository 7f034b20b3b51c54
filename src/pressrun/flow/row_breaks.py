"""Breaks a row at the end of a page, where it is certain how LibreOffice would."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pressrun.flow.boxes import CannotSet, Mark, Obstacle
from pressrun.flow.lines import first_lines
from pressrun.flow.merged_cells import MERGED_AT_BREAK
from pressrun.flow.paragraphs import Lines
from pressrun.flow.tables import EMPTY, Block, Row, RowStyle, Stack, Table

_LEAST_SLACK = 200  # About a line.
_SURE_PAGES = 6  # LibreOffice first guesses where pages end. After so many, it was seen to go astray.
_ROW_AT_BREAK = "it has a row that only just breaks at the end of a page: do not let rows break across pages"


class Parts(NamedTuple):
    """A cell's content before and after a page break."""

    first: Stack
    rest: Stack
    crowded: Lines | None = None  # A paragraph whose lines all fit, but not the spacing below them.


class Surroundings(NamedTuple):
    """What makes LibreOffice set a page's body more than once, which leaves traces in its tables."""

    page: int = 0  # How many pages of its section come before it.
    has_moved: bool = False  # A table in a tall header has pushed it down.
    has_obstacles: bool = False  # Anywhere in its section.


class Target(Protocol):
    """What rows are added to. `columns.Column` describes it."""

    y: int
    bottom: int
    depth: int
    glyphs: int
    operators: list[str]
    marks: list[Mark]
    obstacles: list[Obstacle]
    surroundings: Surroundings

    def split(self, blocks: Sequence[Block], room: int) -> Parts | None: ...


def split_row(column: Target, table: Table, index: int, row: Row) -> tuple[Row, Row] | None:
    """The part of a row that fits and the rest. None if it goes to the next page whole."""
    style, previous = row[0], table.rows[index - 1][0] if index else None
    if index < table.headings:
        height = style.frames[previous, previous, max(box.height for box in row[1])][0]
        if column.y + height <= column.bottom:  # If only its border does not fit, it is no longer repeated.
            raise CannotSet("it has a header row that only just begins a new page: move the table")
        return None
    if not style.may_split:
        return None
    last_line = table.rows[-1][0].bottom_line
    parts = _split(column, row, previous, last_line)
    # Whether the table's last border counts here depends on the order in which LibreOffice tried things.
    begins_later = column.surroundings.page and not table.next_row
    is_unsure = last_line > style.bottom_line and (style.height or begins_later)
    if not parts and is_unsure and _split(column, row, previous, 0):
        raise CannotSet(_ROW_AT_BREAK)
    return parts


def check_settled(column: Target, table: Table, left: Table | None) -> None:
    """Refuse a broken table in which LibreOffice may lose a header row or the alignment of a cell."""
    if not table.next_row and table.headings and column.surroundings.page >= _SURE_PAGES:
        raise CannotSet("it has a long table with a header row late in a section: begin a section before it")
    if table.next_row and column.surroundings.has_moved:
        last = left.next_row - (not left.rest_of_row) if left else -1
        if any(_has_slack(*table.rows[index]) for index in (table.next_row, last)):
            raise CannotSet("it has aligned cells at a page break, and a tall header: widen the top margin")
    if left and not left.rest_of_row:
        (upper, _), (lower, _) = table.rows[left.next_row - 1 : left.next_row + 1]
        if lower.continues and upper.is_aligned:
            raise CannotSet("it has merged rows with aligned cells at a page break: align them at the top")


def _split(column: Target, row: Row, above: RowStyle | None, last_line: int) -> tuple[Row, Row] | None:
    """The part of a row that fits and the rest, if every cell can begin on this page."""
    style, boxes = row
    margins = style.top_space(above) + style.bottom_padding
    least = style.height - margins
    room = column.bottom - column.y - margins
    room -= max(style.bottom_line, last_line)  # The border that ends the table counts on every page.
    if least > room and last_line and max(box.height for box in boxes) < least + last_line:
        return None
    cells: list[Parts] = []
    for box in boxes:
        blocks = _blocks(box)
        if box.height > room and not blocks:
            raise CannotSet(MERGED_AT_BREAK)
        if not (parts := column.split(blocks, room) if blocks else Parts(EMPTY, EMPTY)):
            return None
        cells.append(parts)
    if any(each.crowded for each in cells):
        if column.surroundings.has_obstacles:
            raise CannotSet(_ROW_AT_BREAK)
        if _moves_when_crowded(row, cells):
            return None
    firsts, rests = [each.first for each in cells], [each.rest for each in cells]
    if not any(rest.blocks for rest in rests):
        return None
    # Cells keep their alignment before the break only if the row's own height leaves them room.
    is_roomy = max(first.height for first in firsts) < least
    if is_roomy and style.is_aligned:
        raise CannotSet(_ROW_AT_BREAK)
    if not is_roomy:
        return (style.parts[0], firsts), (style.parts[1], rests)
    taken = min(least, room) + margins
    later = RowStyle(style.cells, style.height - taken, keeps_with_next=style.keeps_with_next, is_rest=True)
    return (RowStyle(style.cells, taken), firsts), (later, rests)


def _moves_when_crowded(row: Row, cells: Sequence[Parts]) -> bool:
    """Whether the whole row goes to the next page. LibreOffice is predictable here only for simple rows."""
    style, boxes = row
    crowded = [(box, each.crowded) for box, each in zip(boxes, cells, strict=True) if each.crowded]
    long = [box for box in boxes if _has_several_lines(box)]
    spacings = {lines.height - lines.bottoms[-1] for _, lines in crowded}
    if not long:
        paragraphs = [each for box in boxes for each in _blocks(box) if isinstance(each, Lines)]
        spacings |= {each.height - each.bottoms[-1] for each in paragraphs} - {0}
    if style.height or len(spacings) > 1 or (style.is_aligned and not long):
        raise CannotSet(_ROW_AT_BREAK)
    for box, lines in crowded:
        if not _has_several_lines(box):
            continue
        blocks = _blocks(box)
        if len(long) > 1 or (len(blocks) > 1 and lines is blocks[-1]):
            raise CannotSet(_ROW_AT_BREAK)
        if len(blocks) == 1:
            taller = [each for each in boxes if each.height > lines.bottoms[-2]]
            is_first_of_several = len(taller) > 1 and taller[0] is box
            return is_first_of_several and not first_lines(lines, len(lines.bottoms) - 1).hangs
    return False


def _blocks(box: Lines | Stack) -> Sequence[Block]:
    return box.blocks if isinstance(box, Stack) else [box]


def _has_slack(style: RowStyle, boxes: Sequence[Lines | Stack]) -> bool:
    """Whether a cell's alignment shows beside a taller cell."""
    tallest = max(box.height for box in boxes)
    return any(
        cell.align != "top" and box.height < tallest - _LEAST_SLACK
        for cell, box in zip(style.cells, boxes, strict=True)
    )


def _has_several_lines(box: Lines | Stack) -> bool:
    blocks = _blocks(box)
    return len(blocks) > 1 or any(isinstance(each, Table) or len(each.bottoms) > 1 for each in blocks)
