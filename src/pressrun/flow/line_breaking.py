"""Finds where a line ends, and where the text after each of its tabs begins."""

from bisect import bisect_left

from pressrun.flow.boxes import CannotSet
from pressrun.flow.breaks import last_slash
from pressrun.flow.line_drawing import TIE, Line, Stretch
from pressrun.flow.paragraphs import Label, ParagraphStyle, TabStop
from pressrun.flow.tabs import TAB_AT_EDGE, next_tab, room_after, start_after
from pressrun.flow.words import Words

ROUNDING = 0.01  # Widths are sums of sixths of a twip.
_LONGEST_PATH = 66


def break_line(
    style: ParagraphStyle, words: Words, first: int, left: int, right: int, label: Label | None
) -> Line:
    line = Line(right, [], [])
    x = _place_label(style, label, line, left) if label else left
    line_start, room = first, right - x
    tab: TabStop | None = None
    while True:
        stop = words.stops[bisect_left(words.stops, first)]
        last = words.fitting(first, stop, room + ROUNDING)
        if last < stop:
            if style.is_continued and "/" in words.texts[last] and " " not in "".join(words.texts[:last]):
                raise CannotSet("it has a long address at a page break: keep its lines together")
            line.overflowing, line.hangs = last, _hangs(words, first, last, room)
            last = _last_break(words, first, last, room, line.hangs, is_after_tab=tab is not None)
            if tab and last == first > line_start + 1:  # The tab goes with the word.
                line.following, line.is_wrapped = first - 1, True
                return line
            line.following, line.is_wrapped = last, True
        elif stop < len(words.texts) and words.texts[stop] == "\n":
            # If the spaces before it pass the edge, the break has a line of its own.
            line.is_wrapped = line.hangs = _hangs(words, first, stop, room)
            line.following = stop + (not line.is_wrapped)
        width = words.ends[last] - words.ends[first]
        if tab:
            is_trimmed = line.is_wrapped and (line.hangs or style.align != "left")
            start = start_after(style, words, Stretch(first, last, x), tab, is_trimmed)
            line.gaps.append((words.styles[first - 1], x, start, tab.leader))
            x = start
            if tab.x > right:
                line.right = max(line.right, round(x + words.width(first, last)))
        line.stretches.append(Stretch(first, last, x))
        if line.following is not None or stop == len(words.texts):
            return line
        x += width
        first = stop + 1
        if tab and tab.x >= right and tab in style.tabs:
            raise CannotSet(TAB_AT_EDGE)
        tab = next_tab(style, max(round(x + TIE), tab.x if tab else 0), style.tabs)
        after = room_after(style, tab, x, (left, right), first == len(words.texts))
        if after is None:
            if stop == line_start or x > right + 1 or tab in style.tabs:
                raise CannotSet(TAB_AT_EDGE)
            line.following, line.is_wrapped, line.overflowing = stop, True, stop
            return line
        room = after


def _hangs(words: Words, first: int, last: int, room: float) -> bool:
    if last == first or words.texts[last - 1][-1] != " ":
        return False
    return words.ends[last] - words.ends[first] + words.styles[last - 1].overhang > room + ROUNDING


def _last_break(
    words: Words, first: int, overflowing: int, room: float, hangs: bool, is_after_tab: bool
) -> int:
    last, text = overflowing, words.texts[overflowing]
    room += ROUNDING - (words.ends[overflowing] - words.ends[first])
    if "/" in text and (slash := last_slash(text[: words.fitting_length(overflowing, room)])):
        # A path moves to the next line as a whole, if a space stands not far before it.
        length = slash
        while last and words.texts[last - 1][-1] not in " \t\n":
            last -= 1
            length += len(words.texts[last])
        if not last or length >= _LONGEST_PATH:
            return words.cut(overflowing, slash)
        last = max([last, *[at + 1 for at in words.drawings if at < overflowing]])
    if text[0] == "/" and not hangs and last == overflowing > first + 1 and words.texts[last - 1][-1] == " ":
        last -= 1  # A line begins with a slash only if the space before it passes the edge.
    while last > first and last in words.glued:
        last -= 1
    # A picture that was joined to the word before it holds on to the word after it.
    is_held = last == first + 1 > 1 and first in words.drawings and not words.texts[first - 1][-1].isspace()
    if last > first and not (is_held and overflowing not in words.drawings):
        return last
    if is_after_tab:
        return first
    if overflowing in words.drawings:
        raise CannotSet("it has a picture that is wider than its place: make the picture smaller")
    if any(each.small or each.is_small for each in words.styles[first : overflowing + 1]):
        raise CannotSet("it has a word in small capitals that is too long for its line")
    if overflowing > first == last and first not in words.glued:
        # LibreOffice cuts a word of mixed formatting before the last letter of its first part.
        if (
            first + 1 not in words.span_ends
            or not words.texts[first].isprintable()
            or first - 1 in words.drawings
        ):
            raise CannotSet("it has a word of mixed formatting that is too long for its line")
        return words.cut(first, len(words.texts[first]) - 1) if words.texts[first][1:] else first + 1
    last = words.cut(overflowing, words.fitting_length(overflowing, room))
    if last == first:
        raise CannotSet("it has a column that is narrower than one letter: widen it")
    return last


def _place_label(style: ParagraphStyle, label: Label, line: Line, left: int) -> float:
    """Where the text begins."""
    text = label.text + " " * (label.suffix == " ")
    word = label.style.shaper.words[text.upper() if label.style.look.capitals else text]
    x = left - word[0] * {"left": 0, "center": 0.5, "right": 1}[label.align]
    line.label = label.style, x, word
    if label.suffix != "\t":
        return x + word[0]
    stops = style.tabs if label.tab is None else sorted([*style.tabs, TabStop(label.tab)])
    tab = next_tab(style, round(x + word[0]), stops)
    if tab.align != "left" or tab.leader or tab.x >= line.right:
        raise CannotSet("it has a list whose number is followed by an unusual tab stop: use a left one")
    return tab.x
