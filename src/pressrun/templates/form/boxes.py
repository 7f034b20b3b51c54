"""Makes fields of the boxes in pressrun.toml."""

import pikepdf

from pressrun.model.errors import TemplateError
from pressrun.templates.form import drawings
from pressrun.templates.form.geometry import place, points_per_unit, visible_area
from pressrun.templates.form.plan import Box, Field
from pressrun.templates.form.settings import POINTS, BoxSettings, FormSettings

_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
_ROUNDING_PT = 0.5


def declared_fields(pdf: pikepdf.Pdf, settings: FormSettings) -> list[Field]:
    return [
        _field(pdf, name, row, box, POINTS[settings.unit])
        for name, box in settings.boxes.items()
        for row in range(box.rows or 1)
    ]


def _field(pdf: pikepdf.Pdf, name: str, row: int, given: BoxSettings, unit: float) -> Field:
    top = given.y + row * (given.row_step or given.height)
    edges = (given.x * unit, top * unit, (given.x + given.width) * unit, (top + given.height) * unit)
    pages = given.page if isinstance(given.page, list) else [given.page]
    boxes = [_locate(pdf, name, page, *edges) for page in pages]
    for box in boxes:
        box.font = given.font or box.font
        box.size = 0 if isinstance(given.size, str) else given.size
        box.color = drawings.fill_color([part / 255 for part in bytes.fromhex(given.color[1:])])
        box.align = _ALIGNMENTS[given.align]
        if given.type == "check":
            box.state, box.on = "Yes", drawings.mark(box)
    return Field(
        name=name.replace("*", str(row)) if given.rows else name,
        kind="check" if given.type == "check" else "text",
        boxes=boxes,
        multiline=given.multiline,
        comb=given.comb is not None,
        max_length=given.comb or given.max_length,
        options={"Yes": "Yes"} if given.type == "check" else {},
        required=given.type != "check",
    )


def _locate(
    pdf: pikepdf.Pdf, name: str, number: int, left: float, top: float, right: float, bottom: float
) -> Box:
    if number > len(pdf.pages):
        raise TemplateError(
            f"the box {name!r} is on page {number}, and the PDF ends at page {len(pdf.pages)}"
        )
    page = pdf.pages[number - 1]
    shown, unit = visible_area(page), points_per_unit(page)
    turn = int(page.obj.get("/Rotate", 0)) % 360
    width, height = shown.width * unit, shown.height * unit
    if turn % 180:
        width, height = height, width
    if not (left >= 0 and top >= 0 and right <= width + _ROUNDING_PT and bottom <= height + _ROUNDING_PT):
        raise TemplateError(
            f"the box {name!r} leaves the page, which is {width:.0f} by {height:.0f} pt. "
            "x and y count from the top left, in the `unit` of [form]"
        )
    x0, y0, x1, y1 = {
        90: (top, left, bottom, right),
        180: (width - right, top, width - left, bottom),
        270: (height - bottom, width - right, height - top, width - left),
    }.get(turn, (left, height - bottom, right, height - top))
    area = pikepdf.Rectangle(
        shown.llx + x0 / unit, shown.lly + y0 / unit, shown.llx + x1 / unit, shown.lly + y1 / unit
    )
    return place(number - 1, area, turn, unit)
