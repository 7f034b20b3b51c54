"""The look of a run of text, and the characters and fields that a run may hold."""

import re
from collections.abc import Callable
from typing import Any

from pressrun.flow.boxes import BLACK, WHITE
from pressrun.flow.text import Look, TextStyle
from pressrun.templates.word.compiled.context import Area, Context
from pressrun.templates.word.compiled.numbering import formatted
from pressrun.templates.word.compiled.properties import (
    Properties,
    choice,
    colour,
    is_dark,
    is_on,
    shading,
    twips,
)
from pressrun.templates.word.compiled.slots import Progress
from pressrun.templates.word.markup import W
from pressrun.templates.word.seam import Unsupported

_UNDERLINES: dict[str | None, Any] = {
    None: "",
    "none": "",
    "single": "single",
    "double": "double",
    "thick": "thick",
}
_SCRIPTS: dict[str, Any] = {"baseline": "", "superscript": "super", "subscript": "sub"}
_HIGHLIGHTS = {
    "none": None,
    "black": "000000",
    "white": "FFFFFF",
    "lightGray": "C0C0C0",
    "darkGray": "808080",
    "red": "FF0000",
    "green": "00FF00",
    "blue": "0000FF",
    "darkRed": "800000",
    "darkGreen": "008000",
    "cyan": "00FFFF",
    "magenta": "FF00FF",
    "yellow": "FFFF00",
    "darkBlue": "000080",
    "darkCyan": "008080",
    "darkMagenta": "800080",
    "darkYellow": "808000",
}
# LibreOffice shows these fonts' signs from a font of its own. The usual bullets, and their places in it.
_SIGN_FONT = "OpenSymbol"
_SIGNS = {
    "Symbol": {0x20: 0x20, 0xB7: 0xE12C, 0x2D: 0xE10B},
    "Wingdings": {
        0x20: 0x20,
        0xA7: 0xE46F,
        0xD8: 0xE49E,
        0xFC: 0xE4C2,
        0x76: 0xE441,
        0x6E: 0xE439,
        0x71: 0xE43C,
        0xA8: 0xE470,
        0xE0: 0xE4A6,
    },
}
_PAGE_FIELD = re.compile(r"(PAGE|NUMPAGES)((?:\s*\\\*\s*\w+)*)\s*")
_FIELD_FORMATS = {
    "Arabic": "decimal",
    "arabic": "decimal",
    "ARABIC": "decimal",
    "roman": "lowerRoman",
    "ROMAN": "upperRoman",
}


def family_of(context: Context, properties: Properties) -> str:
    theme, name = properties.get("font", (None, None))
    if family := (theme and context.styles.theme_font(theme)) or (not theme and name):
        return str(family)
    raise Unsupported("it has text with no font of its own: choose one for the Normal style")


def text_style(context: Context, properties: Properties, area: Area, url: str | None = None) -> TextStyle:
    family = family_of(context, properties)
    is_bold, is_italic = is_on(properties, "b"), is_on(properties, "i")
    if has_signs := family in _SIGNS:
        family, is_bold, is_italic = _SIGN_FONT, False, False
    face = context.source.face(family, is_bold, is_italic)
    if not face or (is_bold and face.weight < 550) or (is_italic and not face.is_italic):
        style = " bold" * is_bold + " italic" * is_italic
        raise Unsupported(f"the font {family}{style} is not there: add it to fonts/, or choose another")
    size = twips(properties.get("sz", "20")) * 10
    if not 0 < size <= 20_000:
        raise Unsupported("it has text of no size, or of over 1,000 points: choose another size")
    if twips(properties.get("position")):
        raise Unsupported("it has raised or lowered text: use superscript or subscript")
    highlight = choice(_HIGHLIGHTS, properties.get("highlight", "none"), "an unknown highlight: remove it")
    own_shading = shading(properties.get("shd"))
    automatic = area.text_colour or (WHITE if is_dark(own_shading or area.background) else BLACK)
    underline = properties.get("u")
    kind, line_colour = (
        (None, None) if underline is None else (underline.get(W + name) for name in ("val", "color"))
    )
    return context.text_style(
        Look(
            face,
            size,
            colour(properties.get("color")) or automatic,
            spacing=twips(properties.get("spacing.val")),
            is_kerned=bool(twips(properties.get("kern"))),
            script=choice(_SCRIPTS, properties.get("vertAlign", "baseline"), "an unknown text position"),
            capitals="all"
            if is_on(properties, "caps")
            else "small"
            if is_on(properties, "smallCaps")
            else "",
            underline=choice(_UNDERLINES, kind, "an ornate underline: choose a single, double or thick one"),
            underline_colour=colour(line_colour),
            is_struck=is_on(properties, "strike"),
            background=colour(highlight) or own_shading,
            url=url,
            has_leading=not has_signs,
            has_overhang=context.settings.is_modern,
            source=properties.get("own"),
        )
    )


def characters(family: str, text: str) -> str:
    """Text as its font in the PDF has it."""
    if family not in _SIGNS:
        return text
    reason = f"a rare sign of the font {family}: use a usual bullet, or a character of the text's font"
    return "".join(chr(choice(_SIGNS[family], ord(each) & ~0xF000, reason)) for each in text)


def page_field(code: str) -> Callable[[Progress], str]:
    if not (match := _PAGE_FIELD.fullmatch(code)):
        raise Unsupported(
            f"it has a {code.partition(' ')[0]} field: of such fields, use only PAGE and NUMPAGES"
        )
    switches = [
        each for each in re.findall(r"\w+", match[2]) if each.upper() not in ("MERGEFORMAT", "CHARFORMAT")
    ]
    own = [
        choice(_FIELD_FORMATS, each, "page numbers in an unusual format: choose 1, i or I")
        for each in switches
    ]

    def shown(progress: Progress) -> str:
        progress.asked.add(match[1])
        number = progress.page if match[1] == "PAGE" else progress.pages
        return formatted(number, own[0] if own else progress.page_format)

    return shown
