"""Sets the filled parts of a Word template on pages. Each node is prepared when a record first has it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from pressrun.flow.boxes import CannotSet
from pressrun.flow.columns import stack
from pressrun.flow.document import DocumentWriter
from pressrun.flow.pages import Page, PageNumber, Section, paginate
from pressrun.flow.paragraphs import Lines
from pressrun.flow.tables import EMPTY, Block, Row, Stack
from pressrun.templates.word.compiled import known
from pressrun.templates.word.compiled.blocks import (
    PARAGRAPH,
    TABLE,
    TOUCHING_TABLES,
    prepare_blocks,
    prepare_paragraph,
    prepare_table,
)
from pressrun.templates.word.compiled.context import Area, Context
from pressrun.templates.word.compiled.frames import with_frames
from pressrun.templates.word.compiled.paragraphs import Paragraph
from pressrun.templates.word.compiled.sections import SectionFormat
from pressrun.templates.word.compiled.slots import Bound, Progress, Slots, element_of, shape_of
from pressrun.templates.word.compiled.table_style import Position, positions
from pressrun.templates.word.compiled.tables import PreparedRow, TableLayout
from pressrun.templates.word.filled import Filled, FilledParts, Node
from pressrun.templates.word.markup import W, new
from pressrun.templates.word.package import Package
from pressrun.templates.word.seam import Source, Unsupported

_PREPARED_SHAPES = 4096
_TITLE = "{http://purl.org/dc/elements/1.1/}title"


def prepare(source: Source) -> "CompiledEngine":
    try:
        return CompiledEngine(source)
    except CannotSet as error:
        raise Unsupported(str(error)) from None


class CompiledEngine:
    def __init__(self, source: Source) -> None:
        package = source.package
        main = package.tree(package.main)
        for part in (
            package.main,
            *package.related(package.main, "header"),
            *package.related(package.main, "footer"),
        ):
            known.check(package.tree(part))
        self._main = package.main
        self._context = context = Context(source, prepare_blocks)
        self._sections: list[SectionFormat] = []
        for element in main.xpath("w:body/w:p/w:pPr/w:sectPr | w:body/w:sectPr", namespaces={"w": W[1:-1]}):
            self._sections.append(
                SectionFormat(context, element, self._sections[-1] if self._sections else None)
            )
        if main.find(f"{W}body/{W}sectPr") is None:
            raise Unsupported("it has no page size: open it in Word and save it")
        language = context.styles.run_defaults.get("lang", "")
        self._writer = DocumentWriter(context.fonts, source.standard, _title(package), language)
        self._block = lru_cache(_PREPARED_SHAPES)(self._prepare_block)
        self._layout = lru_cache(_PREPARED_SHAPES)(self._prepare_layout)
        self._row = lru_cache(_PREPARED_SHAPES)(self._prepare_row)
        self._blank_margin = lru_cache(_PREPARED_SHAPES)(self._prepare_blank_margin)
        self._margin = lru_cache(_PREPARED_SHAPES)(self._prepare_margin)

    def render(self, parts: FilledParts) -> bytes:
        try:
            progress = Progress()
            pages = self._pages(parts, progress)
            if progress.asked and len(pages) > 1:
                if "PAGE" in progress.asked:
                    raise Unsupported("it has a page number in its text: put it into the header or footer")
                count = len(pages)
                if len(pages := self._pages(parts, Progress(pages=count))) != count:
                    raise Unsupported("it has a count of pages in its text: put it into the header or footer")
            return self._writer.write(pages)
        except CannotSet as error:
            raise Unsupported(str(error)) from None

    def _pages(self, parts: FilledParts, progress: Progress) -> list[Page]:
        sections: list[Section] = []
        formats = iter(self._sections)
        current = next(formats)
        blocks: list[Block] = []
        section_start, ends, breaks_page, previous = 0, 0, False, ""
        for filled in parts[self._main][1]:
            node, values = filled
            ends_section = False
            if node.is_open and node.element.tag == TABLE:
                tag, added = TABLE, self._repeated_table(node, values, current, progress)
                ends_page = False
            else:
                shape = shape_of(filled, values := []) if node.is_open else node
                tag, bound, ends_page, ends_section, is_empty = self._block(
                    shape, current, not (blocks or sections), not blocks
                )
                if bound is None:
                    continue
                added = bound.set(values, progress)
                # It only carries the section's break. At the end of a page, it may or may not take room.
                is_carrier = ends_section and is_empty and len(blocks) > section_start and previous != TABLE
                if is_carrier and (
                    breaks_page or (ends + 1 < len(self._sections) and self._sections[ends + 1].is_continuous)
                ):
                    added = ()
            if tag == previous == TABLE:
                raise Unsupported(TOUCHING_TABLES)
            if breaks_page and added:
                added = [_starting_page(added[0]), *added[1:]]
            blocks += added
            previous, breaks_page = tag, ends_page or (breaks_page and not added)
            if ends_section:
                following = next(formats, None)
                if following is None or (breaks_page and not following.is_continuous):
                    raise Unsupported("it has a section break in a loop or after a page break: remove it")
                if not following.is_continuous:
                    sections.append(self._section(current, blocks, parts))
                    current, blocks = following, []
                section_start, ends = len(blocks), ends + 1
        if next(formats, None) or not blocks:
            raise Unsupported(
                "it has a section that a record leaves out: keep its break outside the condition"
            )
        return paginate([*sections, self._section(current, blocks, parts)])

    def _prepare_block(
        self, shape: Any, section: SectionFormat, is_first: bool, starts_section: bool
    ) -> tuple[str, Bound[Sequence[Block]] | None, bool, bool, bool]:
        element, slots = element_of(shape), Slots()
        if element.tag == TABLE:
            table = prepare_table(self._context, element, section.area, slots)
            return TABLE, Bound(element, slots, table), False, False, False
        if element.tag != PARAGRAPH:
            return "", None, False, False, False
        paragraph = Paragraph(self._context, element, section.area, is_first, starts_section=starts_section)
        bound = Bound(element, slots, prepare_paragraph(paragraph, slots))
        ends_section = element.find(f"{W}pPr/{W}sectPr") is not None
        return PARAGRAPH, bound, paragraph.ends_page, ends_section, paragraph.is_empty

    def _repeated_table(
        self, table: Node, items: list[Filled], section: SectionFormat, progress: Progress
    ) -> Sequence[Block]:
        """A table with a loop or a condition, whose rows are prepared one by one."""
        items = [item for item in items if _is_row(item[0])]
        layout = self._layout(table, shape_of(items[0], []), section)
        rows: list[Row] = []
        prepared: list[PreparedRow] = []
        for filled, position in zip(items, positions(len(items)), strict=True):
            node, values = filled
            row, bound = self._row(shape_of(filled, values := []) if node.is_open else node, layout, position)
            prepared.append(row)
            rows.append(bound.set(values, progress))
        return [layout.table(rows, prepared)]

    def _prepare_layout(self, table: Node, first_row: Any, section: SectionFormat) -> TableLayout:
        return TableLayout(self._context, table.element, element_of(first_row), section.area)

    def _prepare_row(
        self, shape: Any, layout: TableLayout, position: Position
    ) -> tuple[PreparedRow, Bound[Row]]:
        element, slots = element_of(shape), Slots()
        row = layout.prepare_row(element, position, slots)
        return row, Bound(element, slots, row.set)

    def _section(self, section: SectionFormat, blocks: list[Block], parts: FilledParts) -> Section:
        def margin(kind: str, number: PageNumber) -> Stack:
            if (part := section.part(kind, number.shown, number.is_first)) is None:
                return EMPTY
            if not part:
                return self._blank_margin(kind, section)
            values: list[Any] = []
            bound = self._margin(shape_of(parts[part], values), part, section)
            return bound.set(values, Progress(number.shown, number.total, section.page_format))

        def margins(number: PageNumber) -> tuple[Stack, Stack]:
            return margin("header", number), margin("footer", number)

        blocks = with_frames(blocks) if self._context.has_frames else blocks
        return Section(section.paper, blocks, margins, section.first_number, section.background)

    def _prepare_blank_margin(self, kind: str, section: SectionFormat) -> Stack:
        blank = new(PARAGRAPH, new(W + "pPr", new(W + "pStyle", val=self._context.styles.named(kind))))
        return stack(self._context.blocks([blank], section.area._replace(is_body=False), Slots())(()))

    def _prepare_margin(self, shape: Any, part: str, section: SectionFormat) -> Bound[Stack]:
        element, slots, inner = element_of(shape), Slots(), Slots()
        area: Area = section.area._replace(part=part, is_body=False)
        set_blocks = self._context.blocks(list(element), area, inner)
        key, results = slots.remembered(inner, lambda values: stack(set_blocks(values)))
        return Bound(element, slots, lambda values: results[key(values)])


@lru_cache(_PREPARED_SHAPES)
def _is_row(node: Node) -> bool:
    return bool(node.element.tag == W + "tr")


def _starting_page(block: Block) -> Block:
    if isinstance(block, Lines):
        return replace(block, style=replace(block.style, starts_page=True))
    return replace(block, starts_page=True)


def _title(package: Package) -> str:
    titles = (package.tree(part).findtext(_TITLE) for part in package.related("", "core-properties"))
    return " ".join((next(titles, None) or "").split())[:1000]
