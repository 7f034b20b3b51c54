"""Puts a table's rows one below another, and breaks the table where the page ends."""

from msgspec.structs import replace

from pressrun.flow.boxes import CannotSet, Obstacle, lowered
from pressrun.flow.merged_cells import placed_cells
from pressrun.flow.row_breaks import Target, check_settled, split_row
from pressrun.flow.tables import Row, RowStyle, Table

KEPT_TOO_LONG = "it has rows or paragraphs that are kept with the next at a page break: keep fewer together"


def add_rows(column: Target, table: Table, is_first: bool) -> Table | None:
    """What is left of the table: itself if nothing was added. `is_first` is whether it begins the page."""
    rows, start = table.rows, table.next_row
    before = len(column.operators), len(column.marks)
    _clear_obstacles(column, table)
    top = column.y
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
        parts = split_row(column, table, index, row)
        if kept and (parts or (is_first and kept[0] < first_free)):
            raise CannotSet(KEPT_TOO_LONG)
        if parts and _add_row(column, parts[0], above, previous):
            above, left = style, replace(table, next_row=index, rest_of_row=parts[1], starts_page=False)
            break
        if kept:
            index, column.y, operators, marks, above = kept
            del column.operators[operators:], column.marks[marks:]
        if index >= first_free:
            left = replace(table, next_row=index, rest_of_row=None, starts_page=False)
            break
        if is_first:
            raise CannotSet("it has a row that may not break and is taller than the page: let it break")
        del column.operators[before[0] :], column.marks[before[1] :]
        return table
    if start or left:
        check_settled(column, table, left)
    if table.merged:
        end = left.next_row + bool(left.rest_of_row) if left else len(rows)
        _add_merged_cells(column, table, {index: y for index, y in tops.items() if index < end})
    if above:
        column.operators.append(lowered(above.last_edge, column.y))
        column.y += above.bottom_line
        if any(_meets(each, above, top, column.y) for each in column.obstacles):
            raise CannotSet("it has a table beside a picture or box: put that in front of or behind the text")
    return left


def _add_merged_cells(column: Target, table: Table, tops: dict[int, int]) -> None:
    for y, box in placed_cells(table, tops, column.y):
        column.operators.append(lowered(box.operators, y))
        column.glyphs |= box.glyphs
        column.marks += [(y + at, mark) for at, mark in box.marks]


def _meets(obstacle: Obstacle, style: RowStyle, top: int, bottom: int) -> bool:
    is_level = obstacle.top < bottom and obstacle.bottom > top
    return is_level and obstacle.left < style.cells[-1].right and obstacle.right > style.cells[0].left


def _clear_obstacles(column: Target, table: Table) -> None:
    style = table.rows[table.next_row][0]
    for obstacle in sorted(column.obstacles, key=lambda each: each.top):
        if obstacle.sides == "none" and _meets(obstacle, style, column.y, column.y + 1):
            if table.next_row or table.rest_of_row:
                raise CannotSet(
                    "it has a picture in its header that pushes a table down: make the header taller"
                )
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
            drop = cell.drop(height - top - style.bottom_padding - box.height)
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
