"""The borders and shading of paragraphs."""

from pressrun.flow.boxes import Border, Borders, filled
from pressrun.flow.paragraphs import ParagraphStyle


def are_joined(upper: ParagraphStyle, lower: ParagraphStyle) -> bool:
    """Whether two paragraphs stand in one frame."""
    one, other = (
        ([side and side[:3] for side in each.borders or ()], min(each.left, each.first_left), each.right)
        for each in (upper, lower)
    )
    return one == other and bool(upper.borders or upper.shading == lower.shading)


def room_of(border: Border | None) -> int:
    return border.width + border.space if border else 0


def shaded(style: ParagraphStyle, top: int, bottom: int) -> str:
    left, right = _sides(style)
    return filled(style.shading, left, top, right, bottom) if style.shading else ""


def bordered(style: ParagraphStyle, top: int, bottom: int, has_top: bool, has_bottom: bool) -> str:
    borders, (left, right), operators = style.borders or Borders(), _sides(style), ""
    if borders.top and has_top:
        operators += borders.top.across(left, right, top)
    if borders.bottom and has_bottom:
        operators += borders.bottom.across(left, right, bottom - borders.bottom.width)
    if borders.left:
        operators += borders.left.down(left + borders.left.width / 2, top, bottom)
    if borders.right:
        operators += borders.right.down(right - borders.right.width / 2, top, bottom)
    return operators


def _sides(style: ParagraphStyle) -> tuple[int, int]:
    """The borders at its sides stand outside its indents."""
    borders = style.borders or Borders()
    return min(style.left, style.first_left) - room_of(borders.left), style.right + room_of(borders.right)
