"""Cells that span several rows. Their content stands apart from the rows, and is drawn over them."""

from collections.abc import Iterator, Mapping, Sequence

from pressrun.flow.boxes import Box, CannotSet
from pressrun.flow.tables import EMPTY, Cell, MergedCell, Row, Stack, Table

MERGED_AT_BREAK = (
    "it has merged rows whose text does not fit before a page break: do not merge cells downwards"
)
_Parts = list[tuple[int, int]]  # Of a merged cell: the row and the index of each.
_BADLY_MERGED = "it has a cell that is merged with none above it: split the cells and merge them again"


def with_merged_cells(rows: Sequence[Row]) -> tuple[list[Row], dict[int, list[MergedCell]]]:
    """The rows without the content of merged cells. The last row of each grows if that needs more room."""
    cells, boxes = [list(style.cells) for style, _ in rows], [list(each) for _, each in rows]
    ending: dict[int, list[_Parts]] = {}
    for span in _spans(rows):
        ending.setdefault(span[-1][0], []).append(span)
        _join_looks(cells, span)
        for row, index in span:
            boxes[row][index] = EMPTY
    styles = [style.with_cells[tuple(each)] for (style, _), each in zip(rows, cells, strict=True)]

    merged: dict[int, list[MergedCell]] = {}
    starts, y, above = [], 0, None
    for row, style in enumerate(styles):
        starts.append(y + style.top_space(above))
        for span in ending.get(row, ()):
            (first, at), (_, last_at) = span[0], span[-1]
            look = _look(cells[first][at])
            odd = frozenset(each for each, index in span[1:] if _look(rows[each][0].cells[index]) != look)
            box, padding = rows[first][1][at], styles[first].bottom_padding
            cell = MergedCell(first, row, box, cells[first][at], odd)
            for each, _ in span:
                merged.setdefault(each, []).append(cell)
            need = starts[first] + box.height + padding - starts[row] - style.bottom_padding
            boxes[row][last_at] = Stack(max(need, 0), 0, "", 0, (), ())
        y += style.frames[above, above, max(box.height for box in boxes[row])][0]
        above = style
    return list(zip(styles, boxes, strict=True)), merged


def _join_looks(cells: list[list[Cell]], span: _Parts) -> None:
    """It has the look of its first part and the bottom of its last. Its sides end where the parts' do."""
    (first, at), (last, last_at) = span[0], span[-1]
    top, bottom = cells[first][at], cells[last][last_at].borders.bottom
    cells[first][at] = top._replace(borders=top.borders._replace(bottom=bottom))
    left = right = None
    for row, index in reversed(span):
        own = cells[row][index].borders
        left = left or (own.left and top.borders.left)
        right = right or (own.right and top.borders.right)
        borders = own._replace(left=left, right=right)
        cells[row][index] = cells[row][index]._replace(shading=top.shading, borders=borders)


def _look(cell: Cell) -> object:
    return cell.shading, cell.borders[1:]


def _spans(rows: Sequence[Row]) -> Iterator[_Parts]:
    above: dict[int, _Parts] = {}  # By the left edge.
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
    for cell in {id(each): each for row in tops for each in table.merged.get(row, ())}.values():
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
        yield top + cell.look.drop(slack), cell.box
