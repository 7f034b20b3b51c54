"""A widget's saved appearance: what it holds, whether it prints, and how to draw it on the page."""

from typing import Any, NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name, Rectangle, Stream

_PRINTED = 1 << 2
_TEXT = ("Tj", "TJ", "'", '"')
_PICTURES = ("Do", "sh", "INLINE IMAGE")
_PATHS = ("f", "F", "f*", "S", "s", "B", "B*", "b", "b*")
_MAX_DEPTH = 32


class Ink(NamedTuple):
    paints: bool = False
    has_text: bool = False
    has_value: bool = False  # More than a background and a border.


def ink_of(appearance: Stream) -> Ink:
    paints = has_text = has_value = is_in_value = False
    content: Any = pikepdf.parse_content_stream(appearance)
    for operands, operator in content:
        name = str(operator)
        if name in ("BMC", "BDC", "EMC"):  # PDF marks the part that a viewer redraws for a new value.
            is_in_value = name != "EMC" and operands[0] == "/Tx"
        elif name in _TEXT:
            pieces = operands[-1] if isinstance(operands[-1], Array) else [operands[-1]]
            if any(isinstance(piece, pikepdf.String) and bytes(piece) for piece in pieces):
                paints = has_text = has_value = True
        elif name in _PICTURES or name in _PATHS:
            paints, has_value = True, has_value or is_in_value or name in _PICTURES
    return Ink(paints, has_text, has_value)


def is_portable(appearance: Any) -> bool:
    """False if it draws nothing, or draws with a font that a viewer may not have."""
    if not isinstance(appearance, Stream):
        return False
    content: Any = pikepdf.parse_content_stream(appearance)
    resources: Any = appearance.get("/Resources", {})
    for operands, operator in content:
        if str(operator) == "Tf":
            font = resources.get("/Font", {}).get(operands[0], {})
            if not any(key in font_descriptor(font) for key in ("/FontFile", "/FontFile2", "/FontFile3")):
                return False
    return ink_of(appearance).paints


def font_descriptor(font: Any) -> Any:
    return font.get("/DescendantFonts", [font])[0].get("/FontDescriptor", {})


def placed(appearance: Any, area: Rectangle, page: pikepdf.Page) -> str:
    """Operators that draw an appearance stream where a viewer would. The page gains it as a resource."""
    if not isinstance(appearance, Stream) or "/BBox" not in appearance:
        return ""
    form: Any = appearance
    bounds = Matrix(form.get("/Matrix", Array([1, 0, 0, 1, 0, 0]))).transform(Rectangle(form.BBox))
    if not bounds.width or not bounds.height:
        return ""
    form.Subtype = Name.Form
    name = Name(f"/Widget{form.objgen[0]}")
    page.add_resource(form, Name.XObject, name)
    across, up = area.width / bounds.width, area.height / bounds.height
    x, y = area.llx - bounds.llx * across, area.lly - bounds.lly * up
    return f"q 0 g {across:.4f} 0 0 {up:.4f} {x:.2f} {y:.2f} cm {name} Do Q\n"


class Printing:
    """Tells which widgets a printout of the form shows, by their flags and their layers."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        root: Any = pdf.Root
        defaults = root.get("/OCProperties", {}).get("/D", {})
        self._is_on_by_default = defaults.get("/BaseState") != "/OFF"
        self._is_on = {
            layer.objgen: key == "/ON" for key in ("/ON", "/OFF") for layer in _layers(defaults.get(key))
        }

    def shows(self, widget: Any) -> bool:
        return bool(int(widget.get("/F", 0)) & _PRINTED) and self._holds(widget.get("/OC"), _MAX_DEPTH)

    def _holds(self, condition: Any, depth: int) -> bool:
        """`condition` is a layer, a dictionary of several, or an expression over layers."""
        if isinstance(condition, Array) and len(condition) and depth:
            states = [self._holds(part, depth - 1) for part in condition.as_list()[1:]]
            return {"/And": all(states), "/Not": not any(states)}.get(str(condition[0]), any(states))
        if not isinstance(condition, Dictionary) or not depth:
            return True
        entries: Any = condition
        if entries.get("/Type") != "/OCMD":
            in_print = entries.get("/Usage", {}).get("/Print", {}).get("/PrintState")
            on_screen: bool = self._is_on.get(entries.objgen, self._is_on_by_default)
            return on_screen if in_print is None else bool(in_print == "/ON")
        if "/VE" in entries:
            return self._holds(entries.VE, depth - 1)
        states = [self._holds(layer, depth - 1) for layer in _layers(entries.get("/OCGs"))]
        policies = {"/AllOn": all(states), "/AnyOff": not all(states), "/AllOff": not any(states)}
        return not states or policies.get(str(entries.get("/P")), any(states))


def _layers(listed: Any) -> list[Any]:
    return [
        each for each in (listed if isinstance(listed, Array) else [listed]) if isinstance(each, Dictionary)
    ]
