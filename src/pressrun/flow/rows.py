"""Puts a table's rows one below another, and breaks the table where the page ends."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from pressrun.flow.boxes import CannotSet, Mark, Obstacle, lowered
from pressrun.flow.lines import first_lines
from pressrun.flow.merged_cells import MERGED_AT_BREAK, placed_cells
from pressrun.flow.paragraphs import Lines
from pressrun.flow.tables import EMPTY, Block, Row, RowStyle, Stack, Table

_UNNOTICED = 200
_SURE_PAGES = 6  # LibreOffice first guesses where pages end. After so many, it was seen to go astray.
_UNSETTLED = "it has a table at a page break, below a header with a table: make the top margin larger"
KEPT_TOO_LONG = "it has rows or paragraphs that are kept with the next at a page break: keep fewer together"
_ROW_AT_BREAK = "it has a row that only just breaks at the end of a page: do not let rows break across pages"


class Parts(NamedTuple):
    """A cell's content before and after a page break."""

    first: Stack
    rest: Stack
    crowded: Lines | None = None  # A paragraph whose lines all fit, but not the spacing below them.


class Target(Protocol):
    """What rows are added to. `columns.Column` describes it."""

    y: int
    bottom: int
    depth: int
    glyphs: int
    operators: list[str]
    marks: list[Mark]
    obstacles: list[Obstacle]
    page: int
    has_moved: bool
    blocks: Sequence[Block]

    def split(self, blocks: Sequence[Block], room: int) -> Parts | None: ...


def add_rows(column: Target, table: Table, is_first: bool) -> Table | None:
    """What is left of the table: itself if nothing was added. `is_first` is whether it begins the page."""
    rows, start = table.rows, table.next_row
    before = len(column.operators), len(column.marks)
    unmoved = column.y
    _clear_obstacles(column, rows[start][0])
    top = column.y
    if top > unmoved and (start or table.rest_of_row):
        raise CannotSet("it has a picture in its header that pushes a table down: make the header taller")
    above: RowStyle | None = None
    tops: dict[int, int] = {}
    if start or table.rest_of_row:
        for index, heading in enumerate(rows[: table.headings]):
            tops[index] = column.y
            _add_row(column, heading, above, above)
            above = heading[0]
    # A page does not end before this row: headings stay with a row of the body.
    first_free = max(start, table.headings) + 1
    kept = left = None
    for index in range(start, len(rows)):
        row = table.rest_of_row if index == start and table.rest_of_row else rows[index]
        style, previous = row[0], rows[index - 1][0] if index else None
        tops[index] = column.y
        if style.keeps_with_next and not kept:
            kept = index, column.y, len(column.operators), len(column.marks), above
        if _add_row(column, row, above, previous):
            above = style
            if not style.keeps_with_next:
                kept = None
            continue
        if (
            index < table.headings
            and column.y + style.frames[above, previous, max(box.height for box in row[1])][0]
            <= column.bottom
        ):
            # If only its border does not fit, LibreOffice no longer repeats it.
            raise CannotSet("it has a header row that only just begins a new page: move the table")
        may_split = style.may_split and index >= table.headings
        parts = _split(column, row, previous, rows[-1][0].bottom_line) if may_split else None
        # Whether the table's last border counts here depends on the order in which LibreOffice tried things.
        is_unsure = (style.height or (column.page and not start)) and rows[-1][
            0
        ].bottom_line > style.bottom_line
        if may_split and not parts and is_unsure and _split(column, row, previous, 0):
            raise CannotSet(_ROW_AT_BREAK)
        if kept and (parts or (is_first and kept[0] < first_free)):
            raise CannotSet(KEPT_TOO_LONG)
        if parts and _add_row(column, parts[0], above, previous):
            above, left = style, replace(table, next_row=index, rest_of_row=parts[1], starts_page=False)
            break
        if kept:
            index, column.y, operators, marks, above = kept
            del column.operators[operators:], column.marks[marks:]
        if index >= first_free:
            if rows[index][0].continues and rows[index - 1][0].is_aligned:  # They may lose their alignment.
                raise CannotSet(
                    "it has merged rows with aligned cells at a page break: align them at the top"
                )
            left = replace(table, next_row=index, rest_of_row=None, starts_page=False)
            break
        if is_first:
            raise CannotSet("it has a row that may not break and is taller than the page: let it break")
        del column.operators[before[0] :], column.marks[before[1] :]
        return table
    if start or left:
        _check_settled(column, table, left)
    if table.merged:
        _add_merged_cells(column, table, {index: y for index, y in tops.items() if y < column.y})
    if above:
        column.operators.append(lowered(above.last_edge, column.y))
        column.y += above.bottom_line
        if any(_meets(each, above, top, column.y) for each in column.obstacles):
            raise CannotSet("it has a table beside a picture or box: put that in front of or behind the text")
    return left


def _check_settled(column: Target, table: Table, left: Table | None) -> None:
    """Refuse what LibreOffice may keep from its first layout: lost alignment, and lost header rows."""
    if not table.next_row and table.headings and column.page >= _SURE_PAGES:
        raise CannotSet(
            "it has a long table with a header row late in a section: put a section break before it"
        )
    if table.next_row and column.has_moved:
        last = left.next_row - (not left.rest_of_row) if left else -1
        if any(_has_slack(*table.rows[index]) for index in (table.next_row, last)):
            raise CannotSet(_UNSETTLED)


def _add_merged_cells(column: Target, table: Table, tops: dict[int, int]) -> None:
    for y, box in placed_cells(table, tops, column.y):
        column.operators.append(lowered(box.operators, y))
        column.glyphs |= box.glyphs
        column.marks += [(y + at, mark) for at, mark in box.marks]


def _meets(obstacle: Obstacle, style: RowStyle, top: int, bottom: int) -> bool:
    is_level = obstacle.top < bottom and obstacle.bottom > top
    return is_level and obstacle.left < style.cells[-1].right and obstacle.right > style.cells[0].left


def _clear_obstacles(column: Target, style: RowStyle) -> None:
    for obstacle in sorted(column.obstacles, key=lambda each: each.top):
        if obstacle.sides == "none" and _meets(obstacle, style, column.y, column.y + 1):
            column.y = obstacle.bottom


def _add_row(column: Target, row: Row, above: RowStyle | None, previous: RowStyle | None) -> bool:
    """Whether it fitted. `above` is on this page, and `previous` is the row before it in the table."""
    style, boxes = row
    content = glyphs = 0
    operators = ""
    has_marks = is_shaded = False
    for box in boxes:
        if box.height > content:
            content = box.height
        operators += box.operators
        glyphs |= box.glyphs
        if box.marks:
            has_marks = True
        if box.is_shaded:
            is_shaded = True
    height, top, fills, lines = style.frames[above, previous, content]
    y = column.y
    if y + height + style.bottom_line > column.bottom:
        return False
    if style.is_aligned or style.is_exact or has_marks:
        operators = ""
        for cell, box in zip(style.cells, boxes, strict=True):
            slack = max(height - top - style.bottom_padding - box.height, 0)
            drop = {"top": 0, "center": slack // 2, "bottom": slack}[cell.align]
            if box.depth > height - top:
                raise CannotSet("it has more text than a row of exact height shows: let the row grow")
            operators += lowered(box.operators, drop)
            column.marks += [(y + top + drop + at, mark) for at, mark in box.marks]
    # Borders lie over shading, and under highlighted text.
    layers = operators + lines if is_shaded else lines + operators
    column.operators.append(f"q 1 0 0 1 0 {-y - top} cm\n{fills}{layers}Q\n")
    column.glyphs |= glyphs
    column.y = column.depth = y + height
    return True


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
        if any(each.obstacle for block in column.blocks if isinstance(block, Lines) for each in block.floats):
            raise CannotSet(_ROW_AT_BREAK)  # LibreOffice sets the pages again for each of those.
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
        spacings |= {
            each.height - each.bottoms[-1]
            for box in boxes
            for each in _blocks(box)
            if isinstance(each, Lines)
        } - {0}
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
            return (
                len(taller) > 1 and taller[0] is box and not first_lines(lines, len(lines.bottoms) - 1).hangs
            )
    return False


def _blocks(box: Lines | Stack) -> Sequence[Block]:
    return box.blocks if isinstance(box, Stack) else [box]


def _has_slack(style: RowStyle, boxes: Sequence[Lines | Stack]) -> bool:
    """Whether a cell's alignment shows beside a taller cell."""
    tallest = max(box.height for box in boxes)
    return any(
        cell.align != "top" and box.height < tallest - _UNNOTICED
        for cell, box in zip(style.cells, boxes, strict=True)
    )


def _has_several_lines(box: Lines | Stack) -> bool:
    blocks = _blocks(box)
    return len(blocks) > 1 or any(isinstance(each, Table) or len(each.bottoms) > 1 for each in blocks)
