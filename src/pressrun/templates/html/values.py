"""Prints a value's line breaks as line breaks, and its other control characters as spaces."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from markupsafe import Markup

from pressrun.templates.jinja import escaping
from pressrun.templates.jinja.environment import Jinja

# A value's line breaks travel through Jinja and the HTML parser as this character. A `<br>` would not do,
# since in a title, a picture or an attribute it would be printed, or would end the element.
_MARK = "\N{LINE SEPARATOR}"
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]")
_PLAIN_TEXT_ELEMENTS = ("title", "style", "script", "textarea", "option")


def mark_line_breaks(jinja: Jinja) -> None:
    """Call this before the templates are compiled, and `insert_line_breaks` on each parsed document."""
    printable: Any = jinja.finalize
    escape_for_place: Any = jinja.filters[escaping.FILTER]

    def between_elements(value: Any) -> Any:
        value = _without_controls(printable(value))
        return _LINE_BREAK.sub(_MARK, value) if type(value) is str else value

    jinja.finalize = between_elements
    jinja.filters[escaping.FILTER] = lambda value, steps: escape_for_place(_without_controls(value), steps)


def _without_controls(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub(" ", value)
    return Markup(text) if isinstance(value, Markup) else text


def insert_line_breaks(parent: Element) -> None:
    if parent.tag in _PLAIN_TEXT_ELEMENTS or str(parent.tag).startswith("{"):  # SVG has a namespace.
        for element in parent.iter():
            element.text = element.text and element.text.replace(_MARK, "\n")
        return
    parent.text, children = _split(parent.text)
    for child in parent:
        insert_line_breaks(child)
        child.tail, breaks = _split(child.tail)
        children += (child, *breaks)
    parent[:] = children


def _split(text: str | None) -> tuple[str, list[Element]]:
    """The first line, and a `<br>` that leads each further one."""
    first, *others = (text or "").split(_MARK)
    breaks = [Element("br") for _ in others]
    for element, line in zip(breaks, others, strict=True):
        element.tail = line
    return first, breaks
