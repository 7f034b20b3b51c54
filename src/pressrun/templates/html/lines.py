"""Remembers how short texts break into lines. Labels, units and product names recur in every document."""

import copy
from operator import itemgetter
from typing import Any

from pressrun.templates.html import hooks

_LONGEST_TEXT = 200
_KEPT_LINES = 5000
# All that WeasyPrint reads of a style to break a line that has no tab and is not hyphenated.
PROPERTIES = (
    *("direction", "font_family", "font_feature_settings", "font_kerning", "font_language_override"),
    *("font_size", "font_stretch", "font_style", "font_variant_alternates", "font_variant_caps"),
    *("font_variant_east_asian", "font_variant_ligatures", "font_variant_numeric", "font_variant_position"),
    *("font_variation_settings", "font_weight", "hyphens", "lang", "letter_spacing", "overflow_wrap"),
    *("text_decoration_line", "white_space", "word_break", "word_spacing"),
)
_text_style = itemgetter(*PROPERTIES)


def split_first_line(text: str, style: Any, context: Any, *room: Any, **options: Any) -> Any:
    if len(text) > _LONGEST_TEXT or "\t" in text or "\N{SOFT HYPHEN}" in text or style["hyphens"] == "auto":
        return hooks.split_first_line(text, style, context, *room, **options)
    kept = style.font_config.lines
    key = (text, repr(_text_style(style)), room, *options.items())
    if key not in kept:
        if len(kept) == _KEPT_LINES:
            kept.clear()
        kept[key] = hooks.split_first_line(text, style, context, *room, **options)
    layout, *measures = kept[key]
    return copy.copy(layout), *measures  # Drawing changes a layout.
