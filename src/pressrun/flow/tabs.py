"""Finds a tab's stop, the room that it leaves, and where the text after it begins."""

from collections.abc import Sequence

from pressrun.flow.boxes import CannotSet
from pressrun.flow.line_drawing import Stretch
from pressrun.flow.paragraphs import ParagraphStyle, TabStop
from pressrun.flow.words import Words

TAB_AT_EDGE = "it has a tab stop at or beyond the margin: move the stop, or use a table"


def next_tab(style: ParagraphStyle, x: int, stops: Sequence[TabStop]) -> TabStop:
    tab = next((each for each in stops if each.x > x), None)
    if x < style.left and (not tab or tab.x > style.left):
        return TabStop(style.left)
    return tab or TabStop(x + style.tab_interval - (x - style.origin) % style.tab_interval)


def room_after(
    style: ParagraphStyle, tab: TabStop, x: float, ends: tuple[int, int], is_last: bool
) -> float | None:
    """The width that text may have after a tab at `x`. None if the tab itself goes to the next line."""
    left, right = ends
    if right - 1 <= x <= right:
        return None
    if tab.align != "left":
        return (style.edge if tab.x > right else right) - x - 1
    is_within = tab.x - left < style.edge - style.origin
    if tab.x > right and tab in style.tabs:
        if style.tabs_pass_edge:
            return style.edge - x - 1
        if is_within and tab.x >= style.edge:
            raise CannotSet(TAB_AT_EDGE)
        return style.edge - tab.x if is_within else None
    if tab.x < right:
        return right - tab.x
    return 0 if not is_within and (is_last or tab in style.tabs) else None


def start_after(
    style: ParagraphStyle, words: Words, stretch: Stretch, tab: TabStop, is_trimmed: bool
) -> float:
    """`stretch` has the place of the tab. `is_trimmed` is whether the spaces at its end take no room."""
    first, last, x = stretch
    if tab.align == "left":
        return tab.x
    width = words.width(first, last) if is_trimmed else words.ends[last] - words.ends[first]
    if last > first and not is_trimmed:
        width += words.styles[last - 1].overhang + words.styles[last - 1].look.spacing
    if tab.align == "center":
        width /= 2
    elif tab.align == "decimal":
        whole, point, _ = "".join(words.texts[first:last]).partition(".")
        if " " in whole.lstrip("£$€ ") or len(set(words.styles[first:last])) > 1:
            raise CannotSet("it has words at a decimal tab stop: use a right tab stop")
        if point:
            # Text that would pass the edge is moved back.
            over = 0 if style.tabs_pass_edge else tab.x + width - style.right
            width = max(words.styles[first].shaper.words[whole][0], over)
    if tab.x > style.right and not style.tabs_pass_edge:
        for start, _ in words.spans(first, last):
            if tab.x - width + words.ends[start] - words.ends[first] >= style.right:
                raise CannotSet(TAB_AT_EDGE)  # LibreOffice does not show what begins there.
    return max(x, tab.x - width)
