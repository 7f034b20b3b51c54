"""Where a floating picture, box, frame or table stands, by the page, its margins or its paragraph."""

from typing import Any, NamedTuple

from pressrun.flow.boxes import Box, Float, Obstacle
from pressrun.templates.word.compiled.context import Area
from pressrun.templates.word.compiled.properties import choice

EMU_PER_TWIP = 635
_SHARES = {"left": 0, "top": 0, "center": 0.5, "right": 1, "bottom": 1}
_ELSEWHERE = "a picture or box in an unusual position: place it by the page, the margin or the paragraph"


class Axis(NamedTuple):
    """A position across or down the page."""

    base: str  # What it is measured from, in the words of a drawing's anchor.
    offset: int = 0
    align: str | None = None
    inset: int = 0  # It is added to an aligned position.

    def start(self, bases: dict[str, tuple[int, int]], size: int) -> int:
        low, high = choice(bases, self.base, _ELSEWHERE)
        if self.align is None:
            return low + self.offset
        return low + self.inset + int((high - low - size) * choice(_SHARES, self.align, _ELSEWHERE))


class Placing(NamedTuple):
    area: Area
    across: Axis
    down: Axis
    width: int
    order: int
    sides: Any = None  # As of an `Obstacle`. None if text runs through it.
    clearance: tuple[int, int, int, int] = (0, 0, 0, 0)  # Left, top, right and bottom.
    has_outline: bool = False

    @property
    def left(self) -> int:
        area, sheet = self.area, self.area.sheet
        bases = dict.fromkeys(("column", "margin"), (area.left, area.right))
        if not area.cell_depth:
            bases |= {"page": (0, sheet.width), "leftMargin": (0, sheet.left)}
            bases["rightMargin"] = sheet.width - sheet.right, sheet.width
        return self.across.start(bases, self.width)

    @property
    def is_fixed_to_page(self) -> bool:
        return self.down.base != "paragraph"

    def top(self, height: int) -> int:
        sheet = self.area.sheet
        bases = {"paragraph": (0, height)} if self.down.align in (None, "top") else {}
        if not self.area.cell_depth:
            bases |= {"page": (0, sheet.height), "margin": (sheet.top, sheet.height - sheet.bottom)}
            bases |= {
                "topMargin": (0, sheet.top),
                "bottomMargin": (sheet.height - sheet.bottom, sheet.height),
            }
        return self.down.start(bases, height)

    def floating(self, content: Box) -> Float:
        left, top, right, bottom = self.clearance
        obstacle = self.sides and Obstacle(
            self.left - left,
            -top,
            self.left + self.width + right,
            content.height + bottom,
            self.sides,
            self.has_outline,
        )
        return self._float(content, self.top(content.height), content.height, 0, obstacle)

    def unmoved(self, content: Box, height: int) -> Float:
        """For content that LibreOffice has placed, and that text runs through."""
        return self._float(content, 0, height, self.top(height), None)

    def _float(self, content: Box, top: int, height: int, inset: int, obstacle: Obstacle | None) -> Float:
        share = _SHARES.get(self.down.align or "top", 0)
        shares = {"margin": (1 - share, share), "topMargin": (share, 0), "bottomMargin": (0, 1 - share)}
        side = self.across.align
        return Float(
            *(content, top, self.is_fixed_to_page, self.order, obstacle),
            follows_margins=shares.get(self.down.base, (0, 0)),
            alignment=(side, inset, inset + height) if side and side != "center" else None,
            is_by_column=self.across.base == "column",
        )
