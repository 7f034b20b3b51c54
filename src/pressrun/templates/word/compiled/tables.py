"""Prepares a table's rows: the places of their cells, and what each takes from the table's style."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import ceil
from operator import itemgetter
from typing import Any, NamedTuple

from pressrun.flow.boxes import Borders, width_of
from pressrun.flow.columns import stack
from pressrun.flow.memo import Memo
from pressrun.flow.merged_cells import with_merged_cells
from pressrun.flow.paragraphs import Lines
from pressrun.flow.tables import Cell, Row, RowStyle, Stack, Table
from pressrun.templates.word.compiled.context import Area, Context
from pressrun.templates.word.compiled.frames import table_frame
from pressrun.templates.word.compiled.paragraph_format import ParagraphFormat
from pressrun.templates.word.compiled.paragraphs import Paragraph
from pressrun.templates.word.compiled.properties import (
    Properties,
    border,
    choice,
    is_on,
    read,
    shading,
    twips,
)
from pressrun.templates.word.compiled.slots import MARKERS, Slots, Values
from pressrun.templates.word.compiled.styles import inherited
from pressrun.templates.word.compiled.table_style import Position, TableStyle
from pressrun.templates.word.markup import Element, W, content_of
from pressrun.templates.word.seam import Unsupported

_USUAL_MARGINS = {"left": 108, "right": 108, "top": 0, "bottom": 0}
_ALIGNMENTS: dict[str, Any] = {"top": "top", "center": "center", "bottom": "bottom", "both": "top"}
_SHARES = {"left": 0, "start": 0, "center": 0.5, "right": 1, "end": 1}
_MOST_HEADINGS = 10  # LibreOffice takes more for a mistake, and repeats none.
_UNEVEN = "it has a table whose rows do not match its columns: drag a column's border in Word and save it"


class PreparedRow(NamedTuple):
    set: Callable[[Values], Row]
    is_heading: bool


class TableLayout:
    """Word stores the widths that it fitted to a table's text, and LibreOffice keeps them. So do we."""

    def __init__(self, context: Context, table: Element, first_row: Element, area: Area) -> None:
        self._context, self._area = context, area
        own = read(table.find(W + "tblPr"))
        self._style = TableStyle(context.styles.chain(own.get("tblStyle"), "table"), own)
        self.properties = inherited(self._style.chain, "tblPr") | own
        grid = [twips(each.get(W + "w")) for each in table.iterfind(f"{W}tblGrid/{W}gridCol")]
        if not grid or min(grid) <= 0:
            raise Unsupported(_UNEVEN)
        first_cell = read(first_row.find(f"{W}tc/{W}tcPr"))
        self._lines = {
            side: width_of(
                border(first_cell.get(f"tcBorders.{side}", self.properties.get(f"tblBorders.{side}")))
            )
            for side in ("left", "right")
        }
        self.width = self._width(sum(grid))
        share = choice(_SHARES, self.properties.get("jc", "left"), "a table with an unknown alignment")
        margin = self._margin(self.properties, {}, "left")
        shift = self._lines["left"] // 2 + margin
        position = self.properties.get("tblpPr")
        is_relative = table.find(f"{W}tblPr/{W}tblW[@{W}type='pct']") is not None
        self._frame = table_frame(position, self.width, shift, area)
        if position is not None and not share:
            share = _SHARES.get(position.get(W + "tblpXSpec"), 0)
            if not self._frame and is_relative and (share or self.width < area.right - area.left):
                raise Unsupported("it has a wide floating table: set its text wrapping to None")
        if self._frame:
            context.has_frames = True
            self._area = area = self._frame.area
            left = area.left
        elif share:
            left = area.left + int((area.right - area.left - self.width) * share)
        elif position is not None:
            left = area.left + self._lines["left"] // 2
        elif context.settings.is_modern or area.cell_depth:
            indent = _length(self.properties.get("tblInd")) + self._lines["left"] // 2
            left = area.left + (max(indent, 0) if area.cell_depth else indent)
        else:  # Older versions align the text of the first cell, and not its border.
            left = area.left + _length(self.properties.get("tblInd")) - margin
        if area.cell_depth and left + self.width > area.visible[1]:
            raise Unsupported("it has a table that is wider than the cell that holds it: make it narrower")
        # LibreOffice keeps the edges as shares of the width, and rounds them twice.
        scale = 65535 if is_relative else 10000
        shares = (int(x * 10000 / sum(grid) + 0.5) * scale // 10000 for x in accumulate(grid, initial=0))
        self._edges = [left + self.width * each // scale for each in shares]
        paragraph = first_row.find(f"{W}tc/{W}p")
        self._starts_page = area.is_body and paragraph is not None and self._has(paragraph, "pageBreakBefore")

    def _has(self, paragraph: Element, name: str) -> bool:
        return is_on(ParagraphFormat(self._context, paragraph, self._area).properties, name)

    def _width(self, natural: int) -> int:
        width = self.properties.get("tblW")
        if width is None or width.get(W + "type") != "pct":
            # LibreOffice rounds a natural width up, in hundredths of a millimetre.
            return _length(width) or round(ceil(natural * 127 / 72) * 72 / 127)
        amount = width.get(W + "w", "0")
        percent = twips(amount[:-1]) if amount.endswith("%") else twips(amount) // 50
        return (self._area.right - self._area.left) * min(percent, 100) // 100 or natural

    def _margin(self, table: Properties, cell: Properties, side: str) -> int:
        if f"tcMar.{side}" in cell:
            return _length(cell[f"tcMar.{side}"])
        margin = _stated_margin(table, side)
        if side == "right":  # It gives up what a thick border adds to the left margin.
            margin -= max(self._lines["left"] // 2 - _stated_margin(table, "left"), 0)
        return max(margin, self._lines.get(side, 0) // 2)

    def prepare_row(self, row: Element, position: Position, slots: Slots) -> PreparedRow:
        table = self.properties | read(row.find(W + "tblPrEx"))
        own = inherited([*self._style.chain, row], "trPr")
        elements = row.findall(W + "tc")
        spans = [twips(read(each.find(W + "tcPr")).get("gridSpan", "1")) for each in elements]
        columns = list(accumulate(spans, initial=twips(own.get("gridBefore"))))
        if not spans or min(spans) < 1 or columns[-1] + twips(own.get("gridAfter")) != len(self._edges) - 1:
            raise Unsupported(_UNEVEN)
        is_heading = is_on(own, "tblHeader")
        if is_heading and row.find(f"{W}tc/{W}tbl") is not None:
            raise Unsupported("it has a table within a repeated header row: take it out of that row")
        cells, contents = [], []
        for index, element in enumerate(elements):
            formats = self._style.formats(position, is_heading, index, len(elements))
            properties = inherited([*formats, element], "tcPr")
            left, right = self._edges[columns[index]], self._edges[columns[index + 1]]
            cell = Cell(
                *(
                    left,
                    right,
                    self._margin(table, properties, "top"),
                    self._margin(table, properties, "bottom"),
                ),
                _borders(table, properties, position, index == 0, index == len(elements) - 1),
                shading(properties.get("shd", table.get("shd"))),
                choice(_ALIGNMENTS, properties.get("vAlign", "top"), "a cell with an unknown alignment"),
                is_merged="vMerge" in properties,
                continues=properties.get("vMerge", "restart") != "restart" and not position.is_first,
            )
            area = self._area._replace(
                left=left + self._margin(table, properties, "left"),
                right=right - self._margin(table, properties, "right"),
                visible=(max(left, self._area.visible[0]), min(right, self._area.visible[1])),
                is_body=False,
                cell_depth=self._area.cell_depth + 1,
                table_formats=formats,
                background=cell.shading or self._area.background,
            )
            cells.append(cell)
            contents.append(self._prepare_cell(element, area, slots))
        style = self._row_style(row, own, cells)
        return PreparedRow(
            lambda values: (style, [boxes[key(values)] for key, boxes in contents]), is_heading
        )

    def _row_style(self, row: Element, own: Properties, cells: list[Cell]) -> RowStyle:
        height = own.get("trHeight")
        amount, rule = (
            (0, None) if height is None else (twips(height.get(W + "val")), height.get(W + "hRule"))
        )
        # A row that is empty, and whose cell marks are hidden, does not grow for them.
        is_blank = next(row.iter(W + "t", W + "drawing", *MARKERS), None) is None
        is_collapsed = is_blank and len(row.findall(f"{W}tc/{W}tcPr/{W}hideMark")) == len(cells)
        paragraph = row.find(f"{W}tc/{W}p")
        keeps = self._area.is_body and paragraph is not None and self._has(paragraph, "keepNext")
        is_exact = amount > 0 and (rule == "exact" or is_collapsed)
        return RowStyle(cells, amount, is_exact, not is_on(own, "cantSplit"), keeps)

    def _prepare_cell(
        self, cell: Element, area: Area, slots: Slots
    ) -> tuple[Callable[[Values], Any], Memo[Any, Lines | Stack]]:
        content = content_of(cell)
        if (
            len(content) == 1
            and content[0].find(f".//{MARKERS[0]}") is not None
            and content[0].tag == W + "p"
        ):
            paragraph = Paragraph(self._context, content[0], area, is_first=True, is_last=True)
            if paragraph.set_text and not (paragraph.style.borders or paragraph.style.shading):
                return itemgetter(*map(slots.add, paragraph.slots)), Memo(paragraph.set_text)
        inner = Slots()
        set_blocks = self._context.blocks(content, area, inner)
        return slots.remembered(inner, lambda values: stack(set_blocks(values)))

    def table(self, rows: Sequence[Row], prepared: Sequence[PreparedRow]) -> Table:
        headings = next((index for index, row in enumerate(prepared) if not row.is_heading), len(rows))
        rows, merged = with_merged_cells(rows) if any(style.continues for style, _ in rows) else (rows, {})
        is_repeated = self._area.is_body and headings <= _MOST_HEADINGS
        return Table(rows, headings if is_repeated else 0, self._starts_page, self._frame, merged)


def _stated_margin(table: Properties, side: str) -> int:
    return _length(table[f"tblCellMar.{side}"]) if f"tblCellMar.{side}" in table else _USUAL_MARGINS[side]


def _length(element: Element | None) -> int:
    is_length = element is not None and element.get(W + "type", "dxa") == "dxa"
    return twips(element.get(W + "w")) if element is not None and is_length else 0


def _borders(
    table: Properties, cell: Properties, position: Position, is_first: bool, is_last: bool
) -> Borders:
    def side(name: str, is_outer: bool, inner: str) -> Any:
        shared = table.get(f"tblBorders.{name if is_outer else inner}")
        shared = shared if is_outer else cell.get(f"tcBorders.{inner}", shared)
        return border(cell.get(f"tcBorders.{name}", shared))

    return Borders(
        side("top", position.is_first, "insideH"),
        side("left", is_first, "insideV"),
        side("bottom", position.is_last, "insideH"),
        side("right", is_last, "insideV"),
    )
