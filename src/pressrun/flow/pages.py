"""Cuts sections into pages, and gives each page its header, its footer and what floats on it."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

from pressrun.flow.boxes import Box, CannotSet, Float, Link, Obstacle, Resource, lowered, obstacles_of
from pressrun.flow.columns import Column, Place, stack
from pressrun.flow.paragraphs import Lines
from pressrun.flow.row_breaks import Surroundings
from pressrun.flow.tables import Block, Stack, Table

_MOST_ATTEMPTS = 4
_UNSETTLED = "it has a picture or box that moves the text that it belongs to: put it in front of the text"


class Paper(NamedTuple):
    width: int
    height: int
    top: int  # The margins of the body, which a tall header or footer widens.
    bottom: int
    header: int  # From the edge of the paper.
    footer: int


class PageNumber(NamedTuple):
    shown: int
    is_first: bool  # Of its section.
    total: int


class Section(NamedTuple):
    """Content that begins on a new page."""

    paper: Paper
    blocks: Sequence[Block]
    # A page's header and footer.
    margins: Callable[[PageNumber], tuple[Stack, Stack]]
    first_number: int | None = None
    background: Box | None = None


class Page(NamedTuple):
    paper: Paper
    operators: str
    glyphs: int
    links: list[tuple[int, Link]]
    resources: list[Resource]


class _Margins(NamedTuple):
    header: Stack
    footer: Stack
    footer_top: int
    body: tuple[int, int]
    obstacles: list[Obstacle]


def paginate(sections: Sequence[Section]) -> list[Page]:
    filled: list[tuple[Section, PageNumber, _Margins, Column]] = []
    shown = blanks = 0
    for section in sections:
        if section.first_number is not None:
            # An odd page follows an even one. If need be LibreOffice counts a blank one, and leaves it out.
            blanks += bool(filled) and (section.first_number - shown) % 2 == 0
            shown = section.first_number - 1
        place: Place = 0, None
        page = 0
        paragraphs = [block for block in section.blocks if isinstance(block, Lines)]
        has_obstacles = any(each.obstacle for block in paragraphs for each in block.floats)
        while place[0] < len(section.blocks):
            if section is not sections[-1] and _is_blank_from(section.blocks, place):
                raise CannotSet("it has a section break alone on a page: remove the empty lines before it")
            shown += 1
            # The total is not known yet. It is taken not to change the height of the margins.
            number = PageNumber(shown, not page, 1)
            margins = _margins(section, number)
            has_table = any(isinstance(each, Table) for each in margins.header.blocks)
            has_moved = has_table and margins.body[0] > section.paper.top
            column, place = _fill_body(section, place, margins, Surroundings(page, has_moved, has_obstacles))
            filled.append((section, number, margins, column))
            page += 1
    pages = []
    for section, number, margins, column in filled:
        final = _margins(section, number._replace(total=len(filled) + blanks)) if len(filled) > 1 else margins
        if (final.body, final.obstacles) != (margins.body, margins.obstacles):
            raise CannotSet("it has a header or footer whose height depends on the number of pages")
        pages.append(_page(section, final, column))
    return pages


def _is_blank_from(blocks: Sequence[Block], place: Place) -> bool:
    """Whether earlier pages have left only an empty paragraph."""
    last = place[1] or blocks[-1]
    return 0 < place[0] == len(blocks) - 1 and isinstance(last, Lines) and not last.spans


def _margins(section: Section, number: PageNumber) -> _Margins:
    paper = section.paper
    header, footer = section.margins(number)
    obstacles = obstacles_of(header.marks, paper.header)
    if obstacles:
        header = stack(header.blocks, [each.lowered(-paper.header) for each in obstacles])
        if obstacles_of(header.marks, paper.header) != obstacles:
            raise CannotSet(_UNSETTLED)
    top = max(paper.top, paper.header + header.height) if header.blocks else paper.top
    footer_top = paper.height - paper.footer - footer.height
    bottom = min(paper.height - paper.bottom, footer_top) if footer.blocks else paper.height - paper.bottom
    if low := obstacles_of(footer.marks, footer_top):
        wrapped = stack(footer.blocks, [each.lowered(-footer_top) for each in low])
        if wrapped.height != footer.height:
            raise CannotSet(_UNSETTLED)
        footer = wrapped
    if bottom - top < paper.height // 10:
        raise CannotSet("its header and footer leave no room for the text: make them smaller")
    return _Margins(header, footer, footer_top, (top, bottom), obstacles + low)


def _fill_body(
    section: Section, place: Place, margins: _Margins, surroundings: Surroundings
) -> tuple[Column, Place]:
    """If a float reaches above its paragraph, the page is filled again, until text and floats agree."""
    first = section.blocks[place[0]]
    keeps_spacing = place[0] == 0 or (first if isinstance(first, Table) else first.style).starts_page
    earlier: list[Obstacle] = []
    for _ in range(_MOST_ATTEMPTS):
        column = Column(*margins.body, margins.obstacles + earlier, is_body=True)
        column.surroundings = surroundings
        end = column.fill(section.blocks, place, keeps_spacing)
        found = [
            each
            for mark in column.marks
            for each in obstacles_of([mark], 0)
            if each.top < mark[0] > column.top
        ]
        if found == earlier:
            others = [each for each in obstacles_of(column.marks, 0) if each not in found] if found else ()
            if any(one.top < other.bottom and other.top < one.bottom for one in found for other in others):
                break
            return column, end
        earlier = found
    raise CannotSet(_UNSETTLED)


def _drift(floating: Float, paper: Paper, margins: _Margins) -> int:
    (top, bottom), (by_top, by_bottom) = margins.body, floating.follows_margins
    drift = int((top - paper.top) * by_top + (bottom + paper.bottom - paper.height) * by_bottom)
    if drift and floating.obstacle:
        raise CannotSet("it has a picture or box that a tall header or footer moves: place it by the page")
    return drift


def _check_apart(floats: Sequence[tuple[int, Float]]) -> None:
    """LibreOffice moves a float aside for another that is aligned to the same side."""
    aligned = [
        (each.alignment[0], top + each.alignment[1], top + each.alignment[2], each.obstacle)
        for top, each in floats
        if each.alignment
    ]
    for one, other in combinations(aligned, 2):
        if one[0] == other[0] and one[1] < other[2] and other[1] < one[2] and (one[3] or other[3]):
            raise CannotSet("it has pictures or boxes that are aligned to one place: give each a position")


def _page(section: Section, margins: _Margins, column: Column) -> Page:
    body = Box(0, 0, "".join(column.operators), column.glyphs, tuple(column.marks))
    paper = section.paper
    # From the back to the front. The header and the footer lie behind the body's text.
    behind: list[tuple[int, Box]] = [(0, section.background)] if section.background else []
    layers: list[tuple[int, Box]] = []
    for boxes in ([(paper.header, margins.header), (margins.footer_top, margins.footer)], [(0, body)]):
        floats = sorted(
            (
                (
                    mark.order,
                    mark.top + (_drift(mark, paper, margins) if mark.is_fixed_to_page else top + y),
                    mark,
                )
                for top, box in boxes
                for y, mark in reversed(box.marks)  # Of two of one order, the earlier is in front.
                if isinstance(mark, Float)
            ),
            key=lambda each: each[0],
        )
        for _, top, each in floats:
            if not each.is_fixed_to_page and not 0 <= top <= paper.height - each.content.height:
                raise CannotSet("it has a picture or box that reaches over the edge of the page: move it")
        if len(floats) > 1:
            _check_apart([(top, each) for _, top, each in floats])
        behind += [(top, each.content) for order, top, each in floats if order < 0]
        layers += boxes
        layers += [(top, each.content) for order, top, each in floats if order >= 0]
    operators, glyphs, links, resources = "", 0, [], []
    for top, box in behind + layers:
        operators += lowered(box.operators, top)
        glyphs |= box.glyphs
        for y, mark in box.marks:
            if isinstance(mark, Link):
                links.append((top + y, mark))
            elif isinstance(mark, Resource):
                resources.append(mark)
    return Page(paper, operators, glyphs, links, resources)
