"""Cells that span several rows. Their content stands apart from the rows, and is drawn over them."""

from collections.abc import Iterator, Mapping, Sequence

from pressrun.flow.boxes import Box, CannotSet
from pressrun.flow.tables import EMPTY, Cell, MergedCell, Row, Stack, Table

MERGED_AT_BREAK = (
    "it has merged rows whose text does not fit before a page break: do not merge cells downwards"
)
_BADLY_MERGED = "it has a cell that is merged with none above it: split the cells and merge them again"


def with_merged_cells(rows: Sequence[Row]) -> tuple[list[Row], list[MergedCell]]:
    """The rows without the content of merged cells. The last row of each grows if that needs more room."""
    cells, boxes = [list(style.cells) for style, _ in rows], [list(each) for _, each in rows]
    spans = list(_spans(rows))
    for span in spans:
        (first, at), (last, last_at) = span[0], span[-1]
        top = cells[first][at]
        cells[first][at] = top._replace(
            borders=top.borders._replace(bottom=cells[last][last_at].borders.bottom)
        )
        # Its sides are those of its first part, and end with the last part that has any.
        left = right = None
        for row, index in reversed(span):
            own = cells[row][index]
            left, right = (
                left or (own.borders.left and top.borders.left),
                right or (own.borders.right and top.borders.right),
            )
            borders = own.borders._replace(left=left, right=right)
            cells[row][index], boxes[row][index] = own._replace(shading=top.shading, borders=borders), EMPTY
    styles = [style.with_cells[tuple(each)] for (style, _), each in zip(rows, cells, strict=True)]

    ending: dict[int, list[list[tuple[int, int]]]] = {}
    for span in spans:
        ending.setdefault(span[-1][0], []).append(span)
    merged, starts, y, above = [], [], 0, None
    for row, style in enumerate(styles):
        starts.append(y + style.top_space(above))
        for span in ending.get(row, ()):
            (first, at), (_, last_at) = span[0], span[-1]
            look = _look(cells[first][at])
            odd = frozenset(each for each, index in span[1:] if _look(rows[each][0].cells[index]) != look)
            box, padding = rows[first][1][at], styles[first].bottom_padding
            merged.append(MergedCell(first, row, box, cells[first][at].align, odd))
            need = starts[first] + box.height + padding - starts[row] - style.bottom_padding
            boxes[row][last_at] = Stack(max(need, 0), 0, "", 0, (), ())
        y += style.frames[above, above, max(box.height for box in boxes[row])][0]
        above = style
    return list(zip(styles, boxes, strict=True)), merged


def _look(cell: Cell) -> object:
    return cell.shading, cell.borders[1:]


def _spans(rows: Sequence[Row]) -> Iterator[list[tuple[int, int]]]:
    """Of each merged cell, the row and the index of every part."""
    above: dict[int, list[tuple[int, int]]] = {}  # By the left edge.
    for row, (style, _) in enumerate(rows):
        own = {}
        for index, cell in enumerate(style.cells):
            if cell.continues and cell.left not in above:
                raise CannotSet(_BADLY_MERGED)
            if cell.is_merged:
                own[cell.left] = above.pop(cell.left) if cell.continues else []
                own[cell.left].append((row, index))
        yield from (span for span in above.values() if len(span) > 1)
        above = own
    yield from (span for span in above.values() if len(span) > 1)


def placed_cells(table: Table, tops: Mapping[int, int], bottom: int) -> Iterator[tuple[int, Box]]:
    """The content of the merged cells that begin on a page, and its places. `tops` are those of its rows."""
    for cell in table.merged:
        # After a page break, LibreOffice goes on with the look of the last row before it.
        if table.next_row <= cell.last and table.next_row - (not table.rest_of_row) in cell.odd_rows:
            raise CannotSet("it has merged cells of different looks at a page break: format them alike")
        if cell.first not in tops or (cell.first == table.next_row and table.rest_of_row):
            continue
        if cell.first < table.headings <= cell.last and table.next_row:
            raise CannotSet("it has a cell that is merged with a repeated header row: split the cell")
        style = table.rows[cell.first][0]
        top = tops[cell.first] + style.top_space(table.rows[cell.first - 1][0] if cell.first else None)
        end = next((y for row, y in tops.items() if row > cell.last), bottom)
        slack = end - style.bottom_padding - top - cell.box.height
        if slack < 0 and (cell.last not in tops or cell.box.depth > end - top):
            raise CannotSet(MERGED_AT_BREAK)
        yield top + int(max(slack, 0) * {"top": 0, "center": 0.5, "bottom": 1}[cell.align]), cell.box
