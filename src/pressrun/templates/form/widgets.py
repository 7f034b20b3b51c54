"""Reads a form's AcroForm widgets as fields with boxes."""

import re
from collections.abc import Iterator
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name, Rectangle, Stream

from pressrun.templates.form import drawings
from pressrun.templates.form.plan import Box, Field, place

_HIDDEN, _PRINTED = 1 << 1, 1 << 2
_REQUIRED, _MULTILINE, _PASSWORD, _RADIO, _PUSH = 1 << 1, 1 << 12, 1 << 13, 1 << 15, 1 << 16
_COMBO, _EDITABLE, _COMB = 1 << 17, 1 << 18, 1 << 24
_MAX_DEPTH = 64
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_FONT = re.compile(rf"(/[^\s/]+)\s+({_NUMBER})\s+Tf")
_COLOR = re.compile(rf"(?<!\S)((?:{_NUMBER}\s+){{1,4}})(?:g|rg|k)\b")
_ACROBAT_FONTS = {"/Helv": "Helvetica", "/HeBo": "Helvetica-Bold", "/TiRo": "Times", "/Cour": "Courier"}


class Widgets:
    """Pages keep their widgets, and gain as resources the appearances that the boxes draw."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._form: Any = pdf.Root.get("/AcroForm") or Dictionary()
        self.fields: dict[str, Field] = {}
        self.pictures = [""] * len(pdf.pages)  # Of push buttons that print, which often hold a logo.
        self.embedded_fonts: dict[str, bytes] = {}
        for index, page in enumerate(pdf.pages):
            for widget in annotations(page):
                if widget.get("/Subtype") == "/Widget" and not int(widget.get("/F", 0)) & _HIDDEN:
                    self._read(widget, page, index)

    def _inherited(self, widget: Any, key: str, default: Any = None) -> Any:
        return next((node[key] for node in (*_lineage(widget), self._form) if key in node), default)

    def _read(self, widget: Any, page: pikepdf.Page, index: int) -> None:
        kind, flags = self._inherited(widget, "/FT"), int(self._inherited(widget, "/Ff", 0))
        area = Rectangle(widget.get("/Rect") or Array([0, 0, 0, 0]))
        if kind not in ("/Tx", "/Btn", "/Ch") or not area.width or not area.height:
            return
        if kind == "/Btn" and flags & _PUSH:
            if int(widget.get("/F", 0)) & _PRINTED:
                self.pictures[index] += _placed(widget.get("/AP", {}).get("/N"), area, page)
            return
        name = ".".join(reversed([str(node.T) for node in _lineage(widget) if "/T" in node]))
        if name not in self.fields:
            self.fields[name] = self._field(widget, name, str(kind), flags)
        field = self.fields[name]
        looks, border = widget.get("/MK", {}), widget.get("/BS", {})
        box = place(index, area.llx, area.lly, area.urx, area.ury, int(looks.get("/R", 0)))
        self._style(widget, box)
        thickness = float(border.get("/W", 1))
        background, edge = (drawings.fill_color([*map(float, looks.get(key, ()))]) for key in ("/BG", "/BC"))
        box.inset = max(2, thickness + 1) if edge else 2
        style = "round" if field.kind == "radio" else str(border.get("/S", "/S"))
        cells = (field.comb and field.max_length) or 1
        box.frame = drawings.frame(box, background, edge, thickness, style, cells)
        if kind == "/Btn":
            self._button(widget, field, box, area, page)
        field.boxes.append(box)

    def _field(self, widget: Any, name: str, kind: str, flags: int) -> Field:
        field = Field(name=name, kind="text", boxes=[], description=_text(self._inherited(widget, "/TU")))
        field.preset = _text(self._inherited(widget, "/V"))
        if kind == "/Btn":
            field.kind = "radio" if flags & _RADIO else "check"
            return field
        field.required = bool(flags & _REQUIRED) and not field.preset
        if kind == "/Ch":
            field.kind, field.multiline, field.takes_any = (
                "choice",
                not flags & _COMBO,
                bool(flags & _EDITABLE),
            )
            for option in self._inherited(widget, "/Opt", ()):
                value, shown = option if isinstance(option, Array) else (option, option)
                field.options[_text(value)] = _text(shown)
        else:
            field.multiline, field.secret = bool(flags & _MULTILINE), bool(flags & _PASSWORD)
            field.max_length = int(self._inherited(widget, "/MaxLen", 0)) or None
            field.comb = bool(flags & _COMB and field.max_length)
        return field

    def _style(self, widget: Any, box: Box) -> None:
        box.align = {1: 0.5, 2: 1.0}.get(int(self._inherited(widget, "/Q", 0)), 0.0)
        appearance = str(self._inherited(widget, "/DA", ""))
        if colors := _COLOR.findall(appearance):
            box.color = drawings.fill_color([*map(float, colors[-1].split())]) or box.color
        if found := _FONT.search(appearance):
            box.size = abs(float(found[2]))
            holders = (node.get("/DR", {}).get("/Font", {}) for node in (widget, self._form))
            font: Any = next((fonts[found[1]] for fonts in holders if found[1] in fonts), {})
            full_name = _text(font.get("/BaseFont")) or _ACROBAT_FONTS.get(found[1], found[1][1:])
            box.font = full_name.rpartition("+")[2]
            program = _descriptor(font).get("/FontFile2")
            if program is not None and box.font == full_name and box.font not in self.embedded_fonts:
                self.embedded_fonts[box.font] = program.read_bytes()  # A `+` would mark a subset.

    def _button(self, widget: Any, field: Field, box: Box, area: Rectangle, page: pikepdf.Page) -> None:
        normal = widget.get("/AP", {}).get("/N")
        states = dict(normal.items()) if isinstance(normal, Dictionary) else {}
        key = min((key for key in states if key != "/Off"), default="/Yes")
        box.state = value = _decoded(key[1:].encode(errors="surrogateescape"))
        exported = self._inherited(widget, "/Opt", ())
        if value.isdecimal() and int(value) < len(exported):
            value = _text(exported[int(value)])
        field.options[value] = box.state
        box.off = (_is_portable(states.get("/Off")) and _placed(states["/Off"], area, page)) or ""
        if _is_portable(states.get(key)):
            box.on = _placed(states[key], area, page)
        if not box.on:
            letter = str(widget.get("/MK", {}).get("/CA", "l" if field.kind == "radio" else "4"))
            box.on = box.off + drawings.mark(box, letter)
        if box.off:
            box.frame = ""


def annotations(page: pikepdf.Page) -> list[Any]:
    listed: Any = page.obj.get("/Annots", ())
    return [annotation for annotation in listed if isinstance(annotation, Dictionary)]


def _lineage(node: Any) -> Iterator[Any]:
    for _ in range(_MAX_DEPTH):
        if not isinstance(node, Dictionary):
            return
        yield node
        node = node.get("/Parent")


def _text(value: Any) -> str:
    if isinstance(value, Name):
        escaped = re.sub(rb"#(..)", lambda found: bytes.fromhex(found[1].decode()), value.unparse()[1:])
        return _decoded(escaped)
    if isinstance(value, Array):
        return "\n".join(map(_text, value.as_list()))
    if isinstance(value, Stream):
        return str(pikepdf.String(value.read_bytes()))
    return "" if value is None else str(value)


def _decoded(name: bytes) -> str:
    """PDF names are UTF-8 now, and older forms have them in 8 bits."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("latin-1")


def _descriptor(font: Any) -> Any:
    return font.get("/DescendantFonts", [font])[0].get("/FontDescriptor", {})


def _is_portable(appearance: Any) -> bool:
    """False if it draws nothing, or draws with a font that a viewer may not have."""
    if not isinstance(appearance, Stream):
        return False
    content: Any = pikepdf.parse_content_stream(appearance)
    resources: Any = appearance.get("/Resources", {})
    for operands, operator in content:
        if str(operator) == "Tf":
            font = resources.get("/Font", {}).get(operands[0], {})
            if not any(key in _descriptor(font) for key in ("/FontFile", "/FontFile2", "/FontFile3")):
                return False
    return any(str(operator) in ("Tj", "TJ", "Do", "f", "f*", "S", "s", "B", "b") for _, operator in content)


def _placed(appearance: Any, area: Rectangle, page: pikepdf.Page) -> str:
    """Operators that draw an appearance stream where a viewer would."""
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
