"""Reads formatting such as `w:pPr` into flat dictionaries, which are laid over one another to inherit.

A key is the element's name for its `w:val`, as in `jc`, or has an attribute's too, as in `spacing.after`.
A border, a margin or a shading is inherited whole, so its value is its element: `pBdr.top`, `shd`.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pressrun.flow.boxes import BLACK, Border, Borders, Colour
from pressrun.templates.word.markup import Element, W, local_name
from pressrun.templates.word.seam import Unsupported

Properties = dict[str, Any]
Choice = TypeVar("Choice")

_GROUPS = ("pBdr", "tblBorders", "tcBorders", "tblCellMar", "tcMar")
_WHOLE = ("shd", "tblW", "tblInd", "tblLook", "tblpPr", "trHeight", "u")
_SIDES = {"start": "left", "end": "right"}
_TWIPS = {"": 1, "pt": 20, "in": 1440, "cm": 1440 / 2.54, "mm": 144 / 2.54, "pc": 240, "pi": 240}
_LENGTH = re.compile(r"(-?\d{1,7}(?:\.\d+)?)(pt|in|cm|mm|pc|pi|)")
_COLOUR = re.compile("[0-9a-fA-F]{6}")
_PATTERNS: dict[str, Any] = {
    "single": ("solid", 1),
    "thick": ("solid", 1),
    "double": ("double", 3),
    "dotted": ("dotted", 1),
    "dashed": ("dashed", 1),
    "dashSmallGap": ("dashed", 1),
}


def read(holder: Element | None) -> Properties:
    found: Properties = {}
    for element in () if holder is None else holder:
        name = local_name(element)
        if name in _GROUPS:
            found |= {f"{name}.{_SIDES.get(local_name(each), local_name(each))}": each for each in element}
        elif name in _WHOLE:
            found[name] = element
        elif name == "tabs":
            found |= {f"tab.{twips(each.get(W + 'pos'))}": each for each in element}
        elif name == "numPr":
            found |= read(element)
        else:
            found[name] = element.get(W + "val", "")
            attributes = {key.removeprefix(W): value for key, value in element.items()}
            sides = _SIDES if name == "ind" else {}
            found |= {f"{name}.{sides.get(key, key)}": value for key, value in attributes.items()}
            # Each of these pairs is one property, which either attribute sets.
            if name == "ind" and ("hanging" in attributes or "firstLine" in attributes):
                hanging = twips(attributes.get("hanging"))
                found["ind.first"] = -hanging if "hanging" in attributes else twips(attributes["firstLine"])
            elif name == "rFonts" and ("ascii" in attributes or "asciiTheme" in attributes):
                found["font"] = attributes.get("asciiTheme"), attributes.get("ascii")
            elif name == "spacing" and ("line" in attributes or "lineRule" in attributes):
                found["line"] = attributes.get("lineRule"), twips(attributes.get("line", "240"))
    return found


def is_on(properties: Properties, key: str) -> bool:
    return properties.get(key, "0") not in ("0", "false", "off")


def twips(length: str | None) -> int:
    if not length:
        return 0
    if not (match := _LENGTH.fullmatch(length)):
        raise Unsupported("it has a length that Word would not write: open it in Word and save it")
    return int(float(match[1]) * _TWIPS[match[2]])


def choice(choices: Mapping[Any, Choice], value: object, reason: str) -> Choice:
    if value not in choices:
        raise Unsupported(f"it has {reason}")
    return choices[value]


def colour(value: str | None) -> Colour | None:
    """None for the automatic colour."""
    return None if value in (None, "", "auto") else _written(_channels(value, "000000"))


def _channels(value: str | None, automatic: str) -> bytes:
    value = automatic if value in (None, "", "auto") else str(value).removeprefix("#")
    if not _COLOUR.fullmatch(value):
        raise Unsupported("it has a colour that Word would not write: choose it again in Word")
    return bytes.fromhex(value)


def _written(channels: bytes) -> Colour:
    return " ".join(f"{each / 255:.3g}" for each in channels)


def shading(element: Element | None) -> Colour | None:
    """A pattern of dots is shown as the mixture of its two colours."""
    pattern = "nil" if element is None else element.get(W + "val", "clear")
    if element is None or pattern == "nil":
        return None
    if pattern == "clear":
        return colour(element.get(W + "fill"))
    if not re.fullmatch(r"solid|pct\d\d?", pattern):
        raise Unsupported("it has a striped shading: choose a plain colour")
    share = 1 if pattern == "solid" else int(pattern[3:]) / 100
    ink, paper = _channels(element.get(W + "color"), "000000"), _channels(element.get(W + "fill"), "FFFFFF")
    return _written(bytes(int(a * share + b * (1 - share)) for a, b in zip(ink, paper, strict=True)))


def is_dark(background: Colour | None) -> bool:
    """Whether text of the automatic colour is white on it."""
    red, green, blue = map(float, (background or "1 1 1").split())
    return 76 * red + 151 * green + 29 * blue < 63


def border(element: Element | None) -> Border | None:
    kind = "nil" if element is None else element.get(W + "val", "nil")
    if element is None or kind in ("nil", "none"):
        return None
    pattern, lines = choice(
        _PATTERNS, kind, "an ornate border: choose a single, double, dotted or dashed line"
    )
    if element.get(W + "shadow") in ("1", "true", "on"):
        raise Unsupported("it has a border with a shadow: choose Box instead")
    width = twips(element.get(W + "sz")) * 5 // 2 * lines
    space = twips(element.get(W + "space")) * 20
    return Border(width, colour(element.get(W + "color")) or BLACK, pattern, space) if width else None


def borders(properties: Properties, group: str) -> Borders:
    return Borders(*(border(properties.get(f"{group}.{side}")) for side in Borders._fields))
