"""Prepares pictures, shapes and text boxes. LibreOffice draws all of them but a record's own text."""

import copy
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pressrun.flow.boxes import BLACK, WHITE, Box, Drawing, Float, lowered
from pressrun.flow.columns import boxed
from pressrun.templates.word.compiled import drawn, known
from pressrun.templates.word.compiled.context import Area, Context
from pressrun.templates.word.compiled.pictures import inline_picture
from pressrun.templates.word.compiled.placing import EMU_PER_TWIP, Axis, Placing
from pressrun.templates.word.compiled.properties import choice, twips
from pressrun.templates.word.compiled.slots import MARKERS, Slots, Values
from pressrun.templates.word.markup import FIELD, MC, PLACEHOLDER, WP, A, Element, W, local_name, new
from pressrun.templates.word.seam import Unsupported

_WPS = "{http://schemas.microsoft.com/office/word/2010/wordprocessingShape}"
_SHAPE = f"{A}graphic/{A}graphicData/{_WPS}wsp"
_VML = "{urn:schemas-microsoft-com:vml}"
_SIDES = {"bothSides": "both", "left": "left", "right": "right", "largest": "largest"}
_INSETS = {"lIns": 91440, "tIns": 45720, "rIns": 91440, "bIns": 45720}
_TEXT_COLOURS = {None: None, "dk1": BLACK, "tx1": BLACK, "lt1": WHITE, "bg1": WHITE}
_THINNEST = 40  # What is thinner is a line, whose outline is its box.
_OUTLINE_UNITS = 30_000  # A picture is 21,600 high. Word writes nonsense for a line of no height.
_BEHIND = 1 << 40
_ODD_BOX = "a tag in a shape that is grouped, turned, linked or not a rectangle: use a plain text box"
_OLD_ART = "it has a picture or box of an old Word that text gives way to, or with a tag: insert it again"

Inline = Callable[[Values], Drawing | str]
Floating = Callable[[Values], Float]


def prepare_art(
    context: Context, art: Element, area: Area, slots: Slots
) -> tuple[Inline | None, Floating | None]:
    drawing = art.find(f"{MC}Choice/{W}drawing") if art.tag == MC + "AlternateContent" else art
    if drawing is None or not len(drawing):
        raise Unsupported("it has a kind of drawing that only Word knows: paste it as a picture")
    is_fixed = next(drawing.iter(*MARKERS, FIELD), None) is None
    if drawing.tag == W + "pict":
        return _old_art(context, art, area, is_fixed)
    holder = drawing[0]
    has_text = next(holder.iter(W + "txbxContent"), None) is not None
    placeholder = None if has_text else next(holder.iter(PLACEHOLDER), None)
    if holder.tag == WP + "inline":
        if placeholder is not None:
            slot = slots.add(placeholder)
            return (lambda values: inline_picture(values[slot]) if values[slot] else ""), None
        if not is_fixed:
            raise Unsupported("it has a tag in a text box that is in line with text: use a table")
        width, height = _size(holder)
        left, top, right, bottom = _lengths(holder.find(WP + "effectExtent"), "l t r b")
        shown = drawn.inline(context, art, area, left + width + right, top + height + bottom)
        return (lambda _: shown), None
    placing = _placing(holder, area)
    if area.part != context.source.package.main and placing.order >= 0:
        placing = placing._replace(order=placing.order - _BEHIND // 2)  # All art lies behind a header's text.
    if placeholder is not None:
        return None, _floating_picture(placing, slots.add(placeholder))
    # The height of a box that fits its text is not the stored one.
    if not is_fixed or (has_text and placing.sides and holder.find(f".//{A}spAutoFit") is not None):
        return None, _text_box(context, art, holder, placing, slots)
    height = _size(holder)[1]
    if placing.sides:
        box = drawn.anchored(context, art, area, placing.is_fixed_to_page, placing.top(height), height)
        floating = placing.floating(box)
    else:  # It may reach over the edge of the page, so its size does not count.
        box = drawn.anchored(context, art, area, placing.is_fixed_to_page, 0, 0)
        floating = placing.unmoved(box, height)
    return None, lambda _: floating


def _lengths(element: Element | None, names: str) -> list[int]:
    return [
        0 if element is None else round(int(element.get(name, 0)) / EMU_PER_TWIP) for name in names.split()
    ]


def _size(holder: Element) -> list[int]:
    return _lengths(holder.find(WP + "extent"), "cx cy")


def _axis(position: Element | None) -> Axis:
    if position is None:
        return Axis("")
    offset = round(int(position.findtext(f".//{WP}posOffset") or 0) / EMU_PER_TWIP)
    return Axis(position.get("relativeFrom"), offset, position.findtext(WP + "align"))


def _placing(anchor: Element, area: Area) -> Placing:
    wrap = next((each for each in anchor if local_name(each).startswith("wrap")), None)
    kind = "wrapNone" if wrap is None else local_name(wrap)
    sides = None
    if wrap is not None and kind != "wrapNone":
        sides = "none" if kind == "wrapTopAndBottom" else _SIDES.get(wrap.get("wrapText"), "both")
        if area.cell_depth:
            raise Unsupported("it has a picture in a cell that text wraps around: put it in line with text")
        if any(abs(int(point.get("y"))) > _OUTLINE_UNITS for point in wrap.iter(WP + "start", WP + "lineTo")):
            raise Unsupported("it has a line that text wraps tightly around: put it in front of the text")
    if area.is_floating or anchor.get("simplePos") in ("1", "true"):
        raise Unsupported("it has a floating picture within a box or frame: put it in line with text")
    distances = _lengths(anchor, "distL distT distR distB")
    effects = _lengths(anchor.find(WP + "effectExtent"), "l t r b")
    outline = anchor.find(f"{_SHAPE}/{_WPS}spPr/{A}ln/{A}solidFill/..")
    if outline is not None:  # Half of it lies outside the shape.
        effects = [max(each, _lengths(outline, "w")[0] // 2 + 1) for each in effects]
    clearance: Any = tuple(map(sum, zip(distances, effects, strict=True)))
    has_outline = kind in ("wrapTight", "wrapThrough") and _size(anchor)[1] > _THINNEST
    order = int(anchor.get("relativeHeight", 0)) - _BEHIND * (anchor.get("behindDoc") in ("1", "true"))
    across, down = (_axis(next(anchor.iter(WP + name), None)) for name in ("positionH", "positionV"))
    if sides and anchor.find(_SHAPE) is not None:
        # Unlike a picture, an aligned shape keeps its distance from the margin too.
        insets = {"left": distances[0] * (across.base != "margin"), "right": -distances[2]}
        across = across._replace(inset=insets.get(across.align or "", 0))
    placing = Placing(area, across, down, _size(anchor)[0], order, sides, clearance, has_outline)
    _ = placing.left, placing.top(0)  # They refuse a position that is not known.
    return placing


def _floating_picture(placing: Placing, slot: int) -> Floating:
    """A record's picture in the place of a placeholder."""

    def floating(values: Values) -> Float:
        if not values[slot]:
            return Float(Box(0, 0, "", 0, ()), 0, True, 0)
        picture = inline_picture(values[slot])
        own = placing._replace(width=picture.width)
        sheet, top = own.area.sheet, own.top(picture.height) * own.is_fixed_to_page
        if not (0 <= own.left <= sheet.width - own.width and 0 <= top <= sheet.height - picture.height):
            raise Unsupported("it has a picture that reaches over the edge of the page: move it")
        operators = f"q 1 0 0 1 {own.left} {-picture.height} cm\n{picture.operators}\nQ\n"
        return own.floating(
            Box(picture.height, 0, operators, 0, tuple((0, each) for each in picture.resources))
        )

    return floating


def _text_box(context: Context, art: Element, anchor: Element, placing: Placing, slots: Slots) -> Floating:
    shape = anchor.find(_SHAPE)
    content = None if shape is None else shape.find(f"{_WPS}txbx/{W}txbxContent")
    if shape is None or content is None or not _is_plain(anchor, shape):
        raise Unsupported(f"it has {_ODD_BOX}")
    known.check(content)
    body = shape.find(_WPS + "bodyPr")
    width, height = _size(anchor)
    left, top, right, bottom = (
        round(int(body.get(name, usual)) / EMU_PER_TWIP) for name, usual in _INSETS.items()
    )
    share = choice({"t": 0, "ctr": 0.5, "b": 1}, body.get("anchor", "t"), _ODD_BOX)
    themed = shape.find(f"{_WPS}style/{A}fontRef/*")
    x, sheet = placing.left, placing.area.sheet
    if not 0 <= x <= sheet.width - width:
        raise Unsupported("it has a text box that reaches over the edge of the page: move it")
    area = Area(
        *(placing.area.part, sheet, x + left, x + width - right, (x, x + width)),
        is_floating=True,
        text_colour=choice(_TEXT_COLOURS, None if themed is None else themed.get("val"), _ODD_BOX),
    )
    set_blocks = context.blocks(list(content), area, slots)
    grows = body.find(A + "spAutoFit") is not None
    if grows and placing.down.align:
        raise Unsupported("it has an aligned text box that fits its text: give it a position or a height")
    is_seen = shape.find(f"{_WPS}spPr/{A}noFill") is None or shape.find(f"{_WPS}spPr/{A}ln/{A}noFill") is None

    @lru_cache(64)
    def outline(height: int) -> Box:
        if not is_seen:
            return Box(height, 0, "", 0, ())
        empty = copy.deepcopy(art)
        next(empty.iter(W + "txbxContent"))[:] = [new(W + "p")]
        for each in empty.iter(WP + "extent", A + "ext", A + "spAutoFit"):
            if each.tag == A + "spAutoFit":
                each.tag = A + "noAutofit"
            elif each.get("cy"):
                each.set("cy", str(height * EMU_PER_TWIP))
        return drawn.anchored(
            context, empty, placing.area, placing.is_fixed_to_page, placing.top(height), height
        )

    def floating(values: Values) -> Float:
        text = boxed(set_blocks(values))
        box = outline(top + text.height + bottom if grows else height)
        if top + text.depth > box.height - bottom:
            raise Unsupported("it has more text than a text box shows: make the box larger")
        y = top + int(max(box.height - top - bottom - text.height, 0) * share)
        marks = (*box.marks, *((at + y, mark) for at, mark in text.marks))
        return placing.floating(
            Box(box.height, 0, box.operators + lowered(text.operators, y), text.glyphs, marks)
        )

    return floating


def _is_plain(anchor: Element, shape: Element) -> bool:
    body, turn, geometry = (
        shape.find(f".//{name}") for name in (_WPS + "bodyPr", A + "xfrm", A + "prstGeom")
    )
    if body is None or turn is None or geometry is None or geometry.get("prst") != "rect":
        return False
    is_relative = any(int(each.text or 0) for each in anchor.iter("{*}pctPosHOffset", "{*}pctPosVOffset"))
    is_turned = any(each.get(name, "0") != "0" for each in (turn, body) for name in ("rot", "flipV"))
    is_one_block = body.get("vert", "horz") == "horz" and body.get("numCol", "1") == "1"
    is_linked = shape.find(_WPS + "txbx").get("id") is not None
    return is_one_block and body.get("wrap") != "none" and not (is_relative or is_turned or is_linked)


def _old_art(
    context: Context, art: Element, area: Area, is_fixed: bool
) -> tuple[Inline | None, Floating | None]:
    """VML, in which Word still writes watermarks."""
    shapes = [each for each in art if each.tag.startswith(_VML) and each.tag != _VML + "shapetype"]
    is_wrapped = any(each.get("type", "none") != "none" for each in art.iter("{*}wrap"))
    if len(shapes) != 1 or not is_fixed or is_wrapped or area.is_floating:
        raise Unsupported(_OLD_ART)
    style = dict(re.findall(r"([\w-]+):([^;]*)", shapes[0].get("style", "")))
    if style.get("position") != "absolute":
        width, height = (twips(style.get(name)) for name in ("width", "height"))
        if shapes[0].find(_VML + "imagedata") is None or not width:
            raise Unsupported("it has a horizontal line or a shape of an old Word in its text: use a border")
        shown = drawn.inline(context, art, area, width, height)
        return (lambda _: shown), None
    base = style.get("mso-position-vertical-relative", "text")
    if base not in ("text", *(() if area.cell_depth else ("page", "margin"))):
        raise Unsupported(_OLD_ART)
    order = twips(style.get("z-index", "0")[:7])
    floating = Float(drawn.anchored(context, art, area, base != "text", 0, 0), 0, base != "text", order)
    return None, lambda _: floating
