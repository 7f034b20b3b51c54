"""Stacks paragraphs and tables in a page's body, a header or a cell, until they are done or it is full."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from pressrun.flow.boxes import Box, CannotSet, Float, Mark, Obstacle, obstacles_of
from pressrun.flow.lines import first_lines, set_paragraph
from pressrun.flow.paragraph_borders import are_joined, bordered, room_of, shaded
from pressrun.flow.paragraphs import Lines, ParagraphStyle
from pressrun.flow.row_breaks import Parts, Surroundings
from pressrun.flow.rows import KEPT_TOO_LONG, add_rows
from pressrun.flow.tables import Block, Stack, Table

_BORDERS_AT_BREAK = "it has a paragraph with a picture or borders at a page break: keep its lines together"
ENDLESS = 1 << 40
# The index of a block, and what is left of it if a part stands on an earlier page.
Place = tuple[int, Block | None]


class Column:
    def __init__(
        self, top: int = 0, bottom: int = ENDLESS, obstacles: Sequence[Obstacle] = (), is_body: bool = False
    ) -> None:
        """Only the body of a page heeds page breaks, and the rules that keep lines together."""
        self.top = self.y = top
        self.bottom, self.obstacles, self.is_body = bottom, [*obstacles], is_body
        self.depth = self.glyphs = 0
        self.operators: list[str] = []
        self.marks: list[Mark] = []
        self.previous: Lines | None = None  # The last block, if that is a paragraph.
        self.crowded: Lines | None = None  # The last paragraph, if its lines fit but not its spacing.
        self.surroundings = Surroundings()

    def fill(self, blocks: Sequence[Block], place: Place = (0, None), keeps_spacing: bool = True) -> Place:
        """Add blocks from `place`, and give the place of the first that is not wholly added.

        `keeps_spacing` is whether the first paragraph has its spacing above it.
        """
        start, rest = place
        kept = None  # The state before the blocks that must stay with the next.
        for index in range(start, len(blocks)):
            block = rest if rest and index == start else blocks[index]
            is_first = index == start
            state = index, self.y, len(self.operators), len(self.marks), self.previous
            left: Block | None
            if isinstance(block, Table):
                if block.starts_page and not is_first:
                    return index, None
                left, keeps = self._add_table(block, is_first), block.rows[-1][0].keeps_with_next
            else:
                if block.style.starts_page and not is_first:
                    return index, None
                following = blocks[index + 1] if index + 1 < len(blocks) else None
                left = self._add_paragraph(block, following, is_first, keeps_spacing)
                keeps = block.style.keeps_with_next
            if left is block and kept:
                if kept[0] == start or any(map(_may_not_keep, blocks[kept[0] : index])):
                    raise CannotSet(KEPT_TOO_LONG)
                index, self.y, operators, marks, self.previous = kept
                del self.operators[operators:], self.marks[marks:]
                return index, None
            if left is not None:
                return index, left
            kept = (kept or state) if keeps and self.is_body else None
        return len(blocks), None

    def close(self, blocks: Sequence[Block]) -> Stack:
        """The column as a box, with the spacing below its last paragraph."""
        height = self.y - self.top
        if self.previous:
            height += self.previous.style.after + self.previous.style.last_leading
        is_shaded = any(isinstance(each, Table) or each.style.shading for each in blocks)
        return Stack(
            height, self.depth, "".join(self.operators), self.glyphs, tuple(self.marks), blocks, is_shaded
        )

    def split(self, blocks: Sequence[Block], room: int) -> Parts | None:
        """As much of a cell as fits in `room`, and the rest. None if not even a line fits."""
        column = Column(0, room)
        index, rest = column.fill(blocks)
        if isinstance(rest, Table) and rest.rest_of_row:
            raise CannotSet("it has a row of an inner table at a page break: keep that row on one page")
        if not index and rest is blocks[0]:
            return None
        first = column.close(blocks)
        first.height = min(first.height, room)
        if isinstance(rest, Lines) and isinstance(whole := blocks[index], Lines) and rest is not whole:
            first.height = column.y
            if whole.style.before:  # Unlike in the body, it has its spacing above it once more.
                rest = set_paragraph(replace(rest.style, before=whole.style.before), rest.spans)
        return Parts(first, stack([rest, *blocks[index + 1 :]] if rest else []), column.crowded)

    def _space_below(self) -> int:
        return self.previous.style.after + self.previous.trailing if self.previous else 0

    def _add_table(self, table: Table, is_first: bool) -> Table | None:
        y = self.y
        self.y += self._space_below()
        left = add_rows(self, table, is_first)
        if left is table:
            self.y = y
            return left
        self.previous = None
        if not self.is_body and (edge := self.operators[-1]):  # It lies over the row that follows a cell.
            self.marks.append((0, Float(Box(0, 0, edge, 0, ()), 0, False, 0)))
        return left

    def _add_paragraph(
        self, lines: Lines, following: Block | None, is_first: bool, keeps_spacing: bool
    ) -> Lines | None:
        """What is left of it: itself if nothing was added."""
        style, previous = lines.style, self.previous
        if previous:
            top = self.y + previous.trailing + _gap(previous.style, style)
        else:
            top = self.y + (style.before if keeps_spacing or not is_first else 0)
        above = below = 0
        is_joined = bool(previous and (style.borders or style.shading) and are_joined(previous.style, style))
        if style.borders:
            above = 0 if is_joined else room_of(style.borders.top)
            is_open = isinstance(following, Lines) and are_joined(style, following.style)
            below = 0 if is_open else room_of(style.borders.bottom)
        shift = top + above - style.before
        whole = lines
        if lines.floats:
            self._anchor(lines, top, shift + lines.bottoms[0])
        met: Sequence[Obstacle] = ()
        if self.obstacles and self.is_body:  # In a header or footer, only tables give way.
            met = [each.lowered(-shift) for each in self.obstacles if each.bottom > top]
        lead = top + above - self.y
        if is_wrapped := met and any(each.top < lines.bottoms[-1] for each in met):
            if lines.label and is_first:
                raise CannotSet("it has a list that begins a page beside a picture or box: move that")
            lines = set_paragraph(style, lines.spans, lines.label, met, lead=lead)
        room = self.bottom - shift - below
        if not self.is_body:
            room = self._room_in_cell(lines, room, is_last=following is None)
        if self.crowded and is_first and len(lines.bottoms) == 1 and lines.operators:
            if style.borders:
                raise CannotSet(_BORDERS_AT_BREAK)
            # A blank line follows on the next page.
            lines = replace(lines, rest=set_paragraph(replace(style, empty_text=style.text), []))
        elif self.crowded or lines.bottoms[-1] > room:
            if not (count := self._fitting_lines(lines, room, is_first)):
                if any(each.obstacle and (each.is_fixed_to_page or not previous) for each in whole.floats):
                    raise CannotSet("it has a picture or box that moves to the next page: anchor it higher")
                del self.marks[len(self.marks) - len(whole.floats) :]
                return whole
            lines = (
                set_paragraph(style, lines.spans, lines.label, met, count, lead)
                if is_wrapped
                else first_lines(lines, count)
            )
            self._check_break(whole, lines.rest)
        end = shift + lines.bottoms[-1] + below
        if style.borders or style.shading:
            # The border that ends a table is drawn again, or a viewer may round the shading over it.
            edge = "" if previous or not self.operators else self.operators[-1]
            is_alike = is_joined or (previous and previous.style.shading == style.shading)
            lines_around = bordered(style, self.y if is_joined else top, end, bool(above), bool(below))
            self.operators.append(shaded(style, self.y if is_alike else top, end) + lines_around + edge)
        if lines.operators:
            self.operators.append(f"q 1 0 0 1 0 {-shift} cm\n{lines.operators}Q\n")
            self.glyphs |= lines.glyphs
            self.depth = shift + lines.depth
        if lines.marks:
            self.marks += [(y + shift, mark) for y, mark in lines.marks]
        self.y, self.previous = end, lines
        return lines.rest

    def _anchor(self, lines: Lines, top: int, first_bottom: int) -> None:
        marks = [(min(self.y + self._space_below(), top), each) for each in lines.floats]
        own = obstacles_of(marks, 0)
        for each in self.obstacles if any(each.is_by_column for each in lines.floats) else ():
            is_level = each.top < first_bottom and top < each.bottom and each not in own
            if is_level and each.sides != "none" and each.left <= lines.style.left < each.right:
                raise CannotSet("it has a picture or box whose anchor stands beside another: move the anchor")
        self.marks += marks
        if self.is_body:
            self.obstacles += [each for each in own if each not in self.obstacles]

    def _room_in_cell(self, lines: Lines, room: int, is_last: bool) -> int:
        """A paragraph that ends the first part of a cell needs room for its spacing too."""
        spacing = lines.style.after + lines.style.last_leading
        self.crowded = lines if 0 <= room - lines.bottoms[-1] < spacing else None
        above = self.previous.style if self.previous else None
        is_apart = above and above.after + above.last_leading + lines.style.before
        return -1 if is_last and is_apart and room < lines.bottoms[0] + spacing else room

    def _check_break(self, whole: Lines, rest: Lines | None) -> None:
        if whole.floats or (whole.style.borders and not self.is_body):
            raise CannotSet(_BORDERS_AT_BREAK)
        if self.is_body and rest and not any(type(content) is str for _, content in rest.spans):
            raise CannotSet(
                "it has a line break or picture alone at the top of a page: keep its lines together"
            )

    def _fitting_lines(self, lines: Lines, room: int, is_first: bool) -> int:
        count = bisect_right(lines.bottoms, room)
        if not self.is_body:
            return min(count, len(lines.bottoms) - 1)
        style = lines.style
        allowed = 0 if style.keeps_together else min(count, len(lines.bottoms) - style.fewest_lines)
        if allowed >= style.fewest_lines:
            return allowed
        if is_first:
            raise CannotSet("it has a paragraph that must stay together and is taller than the page")
        return 0


def stack(blocks: Sequence[Block], obstacles: Sequence[Obstacle] = ()) -> Stack:
    column = Column(obstacles=obstacles)
    column.fill(blocks)
    return column.close(blocks)


def boxed(blocks: Sequence[Block]) -> Stack:
    """The content of a frame or a text box, which ends with its last line."""
    content, last = stack(blocks), blocks[-1] if blocks else None
    if isinstance(last, Lines):
        content.height -= last.style.after + last.style.last_leading
    return content


def _may_not_keep(block: Block) -> bool:
    """LibreOffice surely keeps a table with the next block only if it has several rows, which all say so."""
    if not isinstance(block, Table):
        return False
    return len(block.rows) == 1 or not all(style.keeps_with_next for style, _ in block.rows)


def _gap(upper: ParagraphStyle, lower: ParagraphStyle) -> int:
    after, before = upper.after, lower.before
    if upper.snug_with and not upper.snug_with.isdisjoint(lower.families):
        after = 0
    if lower.snug_with and not lower.snug_with.isdisjoint(upper.families):
        before = 0
    return after + before if lower.adds_spacing else max(after, before)
