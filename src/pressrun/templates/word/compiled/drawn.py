"""Has LibreOffice draw one picture or shape alone on a page, which is then placed as it is."""

import copy
from functools import lru_cache, partial
from hashlib import sha256

from pressrun.flow.boxes import Borders, Box, Drawing, Resource
from pressrun.pdf import xobjects
from pressrun.templates.word.compiled.context import Area, Context, Sheet
from pressrun.templates.word.markup import Element, R, W, new
from pressrun.templates.word.package import relationships_name

# The room around a drawing on its page, for what it has outside its box or above its paragraph.
_SURROUND = 6000
_VML_ID = "{urn:schemas-microsoft-com:office:office}relid"


def inline(context: Context, art: Element, area: Area, width: int, height: int) -> Drawing:
    sheet = Sheet(width + 3 * _SURROUND, height + 3 * _SURROUND, *[_SURROUND] * 4)
    resource = _drawn(context, art, area.part, sheet)
    bottom = sheet.height - _SURROUND - height
    return Drawing(width, height, f"20 0 0 20 {-_SURROUND} {-bottom} cm{resource.name} Do", (resource,))


def anchored(
    context: Context, art: Element, area: Area, is_fixed_to_page: bool, top: int, height: int
) -> Box:
    """LibreOffice places it too. `top`, from the page or from the paragraph, becomes the top of the box."""
    sheet, x, y = area.sheet, 0, top
    if area.cell_depth:
        sheet = sheet._replace(width=area.right - area.left + 2 * _SURROUND, left=_SURROUND, right=_SURROUND)
        x = area.left - _SURROUND
    if not is_fixed_to_page:
        sheet = sheet._replace(height=2 * sheet.height, top=sheet.height, bottom=0)
        y += sheet.top
    resource = _drawn(context, art, area.part, sheet)
    return Box(height, 0, f"q 20 0 0 20 {x} {y - sheet.height} cm{resource.name} Do Q\n", 0, ((0, resource),))


def page_borders(context: Context, borders: Element, sheet: Sheet) -> Box:
    resource = _drawn(context, None, context.source.package.main, sheet, borders)
    return Box(0, 0, f"q 20 0 0 20 0 {-sheet.height} cm{resource.name} Do Q\n", 0, ((0, resource),))


def _drawn(context: Context, art: Element | None, part: str, sheet: Sheet, *settings: Element) -> Resource:
    package = context.source.package
    tiny = new(W + "rPr", new(W + "sz", val="2"), new(W + "position", val="0"))
    plain = new(
        W + "pPr",
        new(W + "numPr", new(W + "numId", val="0")),
        new(W + "pBdr", *(new(W + side, val="nil") for side in Borders._fields)),
        new(W + "shd", val="nil"),
        new(W + "spacing", before="0", after="0", line="240", lineRule="auto"),
        new(W + "ind", left="0", right="0", firstLine="0"),
        new(W + "jc", val="left"),
        copy.deepcopy(tiny),
    )
    run = new(W + "r", tiny, *([] if art is None else [copy.deepcopy(art)]))
    margins = {side: str(getattr(sheet, side)) for side in ("left", "right", "top", "bottom")}
    section = new(
        W + "sectPr",
        new(W + "pgSz", w=str(sheet.width), h=str(sheet.height)),
        new(W + "pgMar", **margins, header="0", footer="0", gutter="0"),
        *map(copy.deepcopy, settings),
    )
    # A choice between versions of a drawing names its namespace by a prefix, which the root must declare.
    root = package.tree(part)
    document = root.makeelement(W + "document", nsmap=root.nsmap)
    document.append(new(W + "body", new(W + "p", plain, run), section))
    trees = {package.main: document}
    if part != package.main and relationships_name(part) in package.parts:
        links = copy.deepcopy(package.tree(relationships_name(package.main)))
        for link in copy.deepcopy(package.tree(relationships_name(part))).findall("*"):
            link.set("Id", f"own{link.get('Id')}")
            links.append(link)
        for element in run.iter():
            element.attrib.update(
                {
                    key: f"own{name}"
                    for key, name in element.items()
                    if name and (key.startswith(R) or key == _VML_ID)
                }
            )
        trees[relationships_name(package.main)] = links
    packed = context.source.draw(trees, xobjects.packed_page)
    objects = lru_cache(8)(partial(xobjects.numbered, xobjects.unpacked(packed)))
    return Resource(f"/A{sha256(packed).hexdigest()[:16]}", objects)
