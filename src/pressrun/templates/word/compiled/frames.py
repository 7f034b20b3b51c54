"""Frames and floating tables: blocks that stand apart from the text, with the paragraph that follows them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from pressrun.flow.boxes import Box, Float
from pressrun.flow.columns import boxed
from pressrun.flow.paragraphs import Lines
from pressrun.flow.tables import Block
from pressrun.templates.word.compiled.context import Area
from pressrun.templates.word.compiled.placing import Axis, Placing
from pressrun.templates.word.compiled.properties import Properties, choice, twips
from pressrun.templates.word.markup import Element, W
from pressrun.templates.word.seam import Unsupported

_ACROSS = {"text": "column", "margin": "margin", "page": "page"}
_DOWN = {"text": "paragraph", "margin": "margin", "page": "page"}
_SIDES = {"around": "both", "auto": "both", "tight": "both", "notBeside": "none", "none": "none"}
_ORDER = 1 << 39  # Above every picture.
_LEAST_ROOM_BESIDE = 266
_ODD_FRAME = "a frame with no exact width, or in an unusual place: use a text box"


class Frame(NamedTuple):
    placing: Placing
    height: int = 0
    is_exact: bool = False

    def floating(self, blocks: Sequence[Block]) -> Float:
        content = boxed(blocks)
        if self.is_exact and content.depth > self.height:
            raise Unsupported("it has more text than a frame shows: make the frame larger")
        height = self.height if self.is_exact else max(self.height, content.height)
        return self.placing.floating(Box(height, 0, content.operators, content.glyphs, content.marks))

    @property
    def area(self) -> Area:
        placing = self.placing
        left, right = placing.left, placing.left + placing.width
        if left < 0 or right > placing.area.sheet.width:
            raise Unsupported("it has a frame or table that reaches over the edge of the page: move it")
        return placing.area._replace(
            left=left, right=right, visible=(left, right), is_body=False, is_floating=True
        )


def paragraph_frame(properties: Properties, area: Area) -> Frame | None:
    if "framePr" not in properties:
        return None
    own = {
        key.removeprefix("framePr."): value for key, value in properties.items() if key.startswith("framePr.")
    }
    if area.cell_depth or area.is_floating or not twips(own.get("w")):
        raise Unsupported(f"it has {_ODD_FRAME}")
    across = Axis(
        choice(_ACROSS, own.get("hAnchor", "text"), _ODD_FRAME), twips(own.get("x")), own.get("xAlign")
    )
    down = Axis(choice(_DOWN, own.get("vAnchor"), _ODD_FRAME), twips(own.get("y")), own.get("yAlign"))
    gaps: Any = (twips(own.get("hSpace")), twips(own.get("vSpace"))) * 2
    sides = choice(_SIDES, own.get("wrap", "around"), _ODD_FRAME)
    placing = Placing(area, across, down, twips(own["w"]), _ORDER, sides, gaps)
    return Frame(placing, twips(own.get("h")), own.get("hRule") == "exact")


def table_frame(position: Element | None, width: int, shift: int, area: Area) -> Frame | None:
    """`shift` is how far the table stands left of its stated place. None for one that is set in the text.

    LibreOffice lets a table float only if text has room beside it, since a floating table cannot break.
    """
    if position is None:
        return None
    if area.cell_depth or area.is_floating:
        raise Unsupported("it has a floating table within a table or box: set its text wrapping to None")
    own = {key.removeprefix(W): value for key, value in position.items()}
    base = choice(_ACROSS, own.get("horzAnchor", "text"), _ODD_FRAME)
    across = Axis(base, twips(own.get("tblpX")) - shift, own.get("tblpXSpec"))
    down = Axis(
        choice(_DOWN, own.get("vertAnchor", "margin"), _ODD_FRAME),
        twips(own.get("tblpY")),
        own.get("tblpYSpec"),
    )
    gaps: Any = tuple(twips(own.get(f"{side}FromText")) for side in ("left", "top", "right", "bottom"))
    sheet = area.sheet
    across = across._replace(inset={"left": gaps[0], "right": -gaps[2]}.get(across.align or "", 0))
    room = sheet.width - (min(sheet.left, sheet.right) if base == "page" else sheet.left + sheet.right)
    is_low_left = across.offset < sheet.width / 2 and down.offset > sheet.height / 2
    is_low_left = is_low_left and base == down.base == "page" and not (across.align or down.align)
    is_narrow = width + gaps[0] + gaps[2] + _LEAST_ROOM_BESIDE < room
    if area.is_body and not (down.offset < 0 and base != "page") and (is_low_left or not is_narrow):
        return None
    return Frame(Placing(area, across, down, width, _ORDER, "both", gaps))


def with_frames(blocks: Sequence[Block]) -> list[Block]:
    """Takes the framed blocks out of the text, and gives them to the paragraph after them."""
    found: list[Block] = []
    floats: tuple[Float, ...] = ()
    follows_table = False
    for frame, group in groupby(blocks, lambda each: (each.style if isinstance(each, Lines) else each).frame):
        own = list(group)
        if isinstance(frame, Frame):
            if any((each.style if isinstance(each, Lines) else each).starts_page for each in own):
                raise Unsupported(
                    "it has a frame or floating table after a page break: put a paragraph between"
                )
            floats += (frame.floating(own),)
            follows_table = not isinstance(own[-1], Lines)
            continue
        if floats and isinstance(own[0], Lines):
            if follows_table and own[0].spans and own[0].style.left > own[0].style.origin:
                raise Unsupported("it has indented text after a floating table: put an empty line between")
            own[0], floats = replace(own[0], floats=floats + own[0].floats), ()
        if floats:
            break
        found += own
    if floats:
        raise Unsupported("it has a frame with no paragraph after it: add one")
    return found
