"""A section's paper, page numbers, headers and footers."""

from pressrun.flow.boxes import Box, filled
from pressrun.flow.pages import Paper
from pressrun.templates.word.compiled.context import Area, Context, Sheet
from pressrun.templates.word.compiled.drawn import page_borders
from pressrun.templates.word.compiled.properties import choice, colour, is_on, read, twips
from pressrun.templates.word.markup import Element, R, W
from pressrun.templates.word.package import Package
from pressrun.templates.word.seam import Unsupported

_IS_CONTINUOUS = {"nextPage": False, "continuous": True}
_SIDES = ("left", "right", "top", "bottom", "header", "footer")
_LAST_BREAK = "//w:p/*[last()]//w:br[not(following-sibling::*)]"
_PAPER_TWIPS = (5953, 8391, 11906, 16838, 23811, 12240, 15840, 20160)
_PAGE_TWIPS = range(1000, 120_000)


class SectionFormat:
    def __init__(self, context: Context, element: Element, previous: "SectionFormat | None") -> None:
        properties, package = read(element), context.source.package
        if twips(properties.get("cols.num")) > 1:
            raise Unsupported("it has columns: use a table")
        if properties.get("docGrid.type", "default") != "default":
            raise Unsupported("it has a document grid: choose No grid under Page Setup")
        if properties.get("vAlign", "top") != "top":
            raise Unsupported("it has pages that are aligned vertically: choose Top under Page Setup")
        width, height = (_snapped(twips(properties.get(f"pgSz.{side}"))) for side in "wh")
        left, right, top, bottom, header, footer = (
            twips(properties.get(f"pgMar.{each}", "-1")) for each in _SIDES
        )
        if min(left, right, top, bottom, header, footer) < 0 or not (
            width in _PAGE_TWIPS and height in _PAGE_TWIPS
        ):
            raise Unsupported("it has negative or missing margins: set them under Page Setup")
        left += twips(properties.get("pgMar.gutter"))
        sheet = Sheet(width, height, left, right, top, bottom)
        self.paper = Paper(width, height, top, bottom, header, footer)
        self.area = Area(package.main, sheet, left, width - right, (0, width), is_body=True)
        self.first_number = twips(properties["pgNumType.start"]) if "pgNumType.start" in properties else None
        self.page_format: str = properties.get("pgNumType.fmt", "decimal")
        self._has_title_page = is_on(properties, "titlePg")
        self._has_even_pages = context.settings.has_even_pages

        if self._has_even_pages and self.first_number is not None and self.first_number % 2 == 0:
            raise Unsupported("it has headers for even pages, and begins with one: start at an odd number")

        self._parts: dict[tuple[str, str], str] = {}
        related = package.relationships(package.main)
        for kind in ("header", "footer"):
            for reference in element.iter(f"{W}{kind}Reference"):
                if link := related.get(reference.get(R + "id")):
                    self._parts[kind, reference.get(W + "type", "default")] = link.target
        if previous:
            self._inherit(previous, package)
        reason = "a section that begins on an odd or even page: choose New page under Page Setup"
        self.is_continuous = bool(previous) and choice(
            _IS_CONTINUOUS, properties.get("type", "nextPage"), reason
        )
        if previous and self.is_continuous:
            these, those = ((each.paper, each.area, each._parts) for each in (self, previous))
            if these != those or self.first_number is not None:
                raise Unsupported("it has a continuous section with its own margins or headers: use indents")
        borders = element.find(W + "pgBorders")
        if (
            self._parts
            and borders is not None
            and borders.get(W + "offsetFrom") != "page"
            and _is_drawn(borders)
        ):
            raise Unsupported("it has a page border and a header or footer: measure the border from the page")
        self.background = _background(context, element, sheet)

    def _inherit(self, previous: "SectionFormat", package: Package) -> None:
        """Take the headers and footers that are linked to the previous section's."""
        self._parts = previous._parts | self._parts
        for (kind, _), part in [*previous._parts.items(), *self._parts.items()]:
            if package.tree(part).xpath(_LAST_BREAK, namespaces={"w": W[1:-1]}):  # LibreOffice may lose it.
                raise Unsupported(f"it has sections, and a {kind} with an empty last line: remove the break")

    def part(self, kind: str, page: int, is_first: bool) -> str | None:
        """The name of a page's header or footer. It is "" for a blank one, which still takes room."""
        is_even = self._has_even_pages and page % 2 == 0
        which = "first" if is_first and self._has_title_page else "even" if is_even else "default"
        is_shown = (kind, "default") in self._parts or (
            self._has_even_pages and (kind, "even") in self._parts
        )
        return self._parts.get((kind, which), "" if is_shown and which != "first" else None)


def _is_drawn(borders: Element) -> bool:
    return any(each.get(W + "val") not in ("nil", "none") for each in borders)


def _snapped(length: int) -> int:
    """LibreOffice takes a length for a standard paper's if it is within a fifth of a millimetre."""
    return next((each for each in _PAPER_TWIPS if abs(each - length) < 12), length)


def _background(context: Context, section: Element, sheet: Sheet) -> Box | None:
    package = context.source.package
    background = package.tree(package.main).find(W + "background")
    operators = ""
    if background is not None and context.settings.shows_background:
        fill = colour(background.get(W + "color"))
        operators = filled(fill, 0, 0, sheet.width, sheet.height) if fill else ""
    borders = section.find(W + "pgBorders")
    if borders is not None and _is_drawn(borders):
        drawn = page_borders(context, borders, sheet)
        return Box(0, 0, operators + drawn.operators, 0, drawn.marks)
    return Box(0, 0, operators, 0, ()) if operators else None
