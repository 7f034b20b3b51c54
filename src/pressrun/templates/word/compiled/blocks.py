"""Prepares a series of paragraphs and tables, such as the content of a cell, a header or a text box."""

from collections.abc import Sequence

from msgspec.structs import replace

from pressrun.flow.lines import set_paragraph
from pressrun.flow.paragraphs import LineSpacing
from pressrun.flow.tables import Block
from pressrun.templates.word.compiled.context import Area, Context, Setter
from pressrun.templates.word.compiled.frames import with_frames
from pressrun.templates.word.compiled.paragraphs import Paragraph
from pressrun.templates.word.compiled.slots import Slots, Values
from pressrun.templates.word.compiled.table_style import positions
from pressrun.templates.word.compiled.tables import TableLayout
from pressrun.templates.word.markup import Element, W
from pressrun.templates.word.seam import Unsupported

PARAGRAPH, TABLE = W + "p", W + "tbl"
TOUCHING_TABLES = "it has two tables with nothing between them: put a paragraph there, or join them"


def prepare_blocks(context: Context, elements: Sequence[Element], area: Area, slots: Slots) -> Setter:
    elements = [each for each in elements if each.tag in (PARAGRAPH, TABLE)]
    setters: list[Setter] = []
    for index, element in enumerate(elements):
        follows_table, is_last = index > 0 and elements[index - 1].tag == TABLE, index == len(elements) - 1
        if element.tag == TABLE:
            if follows_table:
                raise Unsupported(TOUCHING_TABLES)
            setters.append(prepare_table(context, element, area, slots))
        else:
            paragraph = Paragraph(context, element, area, index == 0, is_last)
            may_collapse = follows_table and is_last and area.cell_depth > 0
            setters.append(prepare_paragraph(paragraph, slots, may_collapse))
    if context.has_frames:
        return lambda values: with_frames([block for setter in setters for block in setter(values)])
    return lambda values: [block for setter in setters for block in setter(values)]


def prepare_paragraph(paragraph: Paragraph, slots: Slots, may_collapse: bool = False) -> Setter:
    """The paragraph that must end a cell takes no room if it is empty and follows a table."""

    def collapsed(values: Values) -> Sequence[Block]:
        found = paragraph.set(values)
        if any(content for lines in found for _, content in lines.spans) or paragraph.style.borders:
            return found
        return [
            set_paragraph(
                replace(paragraph.style, before=0, after=0, last_leading=0, spacing=LineSpacing("exact", 1)),
                [],
            )
        ]

    key, results = slots.remembered(paragraph.slots, collapsed if may_collapse else paragraph.set)
    return lambda values: results[key(values)]


def prepare_table(context: Context, table: Element, area: Area, slots: Slots) -> Setter:
    if not (elements := table.findall(W + "tr")):
        raise Unsupported("it has a table with no rows: remove it")
    layout = TableLayout(context, table, elements[0], area)
    rows = [
        layout.prepare_row(row, position, slots)
        for row, position in zip(elements, positions(len(elements)), strict=True)
    ]
    return lambda values: [layout.table([row.set(values) for row in rows], rows)]
