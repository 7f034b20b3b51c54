"""Where a box lies on a page that may be cropped, rotated and measured in units of its own."""

import math

import pikepdf
from pikepdf import Rectangle

from pressrun.templates.form.plan import Box


def points_per_unit(page: pikepdf.Page) -> float:
    unit = float(page.obj.get("/UserUnit", 1))
    return unit if unit > 0 else 1


def visible_area(page: pikepdf.Page) -> Rectangle:
    media = Rectangle(page.mediabox)
    return overlap(Rectangle(page.cropbox), media) or media


def overlap(one: Rectangle, other: Rectangle) -> Rectangle | None:
    left, bottom = max(one.llx, other.llx), max(one.lly, other.lly)
    right, top = min(one.urx, other.urx), min(one.ury, other.ury)
    return Rectangle(left, bottom, right, top) if left < right and bottom < top else None


def place(page: int, area: Rectangle, turn: int, unit: float) -> Box:
    """The box, in points, of an area whose content is turned anticlockwise by a multiple of 90 degrees."""
    quarter = turn // 90 % 4
    width, height = area.width * unit, area.height * unit
    if not quarter and unit == 1:
        return Box(page=page, x=area.llx, y=area.lly, width=width, height=height)
    x, y = [(area.llx, area.lly), (area.urx, area.lly), (area.urx, area.ury), (area.llx, area.ury)][quarter]
    cos, sin = round(math.cos(quarter * math.pi / 2)), round(math.sin(quarter * math.pi / 2))
    if quarter % 2:
        width, height = height, width
    numbers = (*(part / unit for part in (cos, sin, -sin, cos)), x, y)
    matrix = " ".join(f"{number:.7f}".rstrip("0").rstrip(".") for number in numbers)
    return Box(page=page, x=0, y=0, width=width, height=height, matrix=matrix)
