"""Breaks a paragraph into lines."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec.structs import replace

from pressrun.flow.boxes import CannotSet, Mark, Obstacle
from pressrun.flow.breaks import last_slash
from pressrun.flow.line_drawing import Line, Stretch, draw_line, line_extent
from pressrun.flow.paragraphs import Label, Lines, ParagraphStyle, Span, TabStop, joined
from pressrun.flow.words import Words
from pressrun.flow.wrapping import free_room

ROUNDING = 0.01  # Widths are sums of sixths of a twip.
_LONGEST_PATH = 66
_TAB_AT_EDGE = "it has a tab at the end of a line, or text too long for its tab stop: use a table"


def set_paragraph(
    style: ParagraphStyle,
    spans: Sequence[Span],
    label: Label | None = None,
    obstacles: Sequence[Obstacle] = (),
    most_lines: int = 0,
    lead: int = 0,
) -> Lines:
    """`obstacles` count from the top of the paragraph's spacing. What follows `most_lines` is its `rest`.

    `lead` is the space above the first line, which it has once more below an obstacle.
    """
    words = Words(joined(spans))
    y, depth, first, trailing, glyphs = style.before, 0, 0, 0, 0
    bottoms: list[int] = []
    drawn = ""
    marks: list[Mark] = []
    is_bare = not (words.texts or label) and style.align == "left"
    while True:
        left, right = style.left if bottoms else style.first_left, style.right
        own_label = None if bottoms else label
        line = _break_line(style, words, first, left, right, own_label)
        ascent, height, trailing = spaced(style, *line_extent(style, words, line), not bottoms)
        if is_bare and style.spacing.rule == "percent":  # It does not shrink.
            ascent, height = style.empty_text.ascent, style.empty_text.ascent + style.empty_text.descent
        if obstacles:
            blank = max(ascent - line_extent(style, words, line)[0], 0)  # Line spacing may lie beside one.
            top, *room, has_more, is_vague = free_room(obstacles, y + blank, height - blank, left, right)
            top = y if top == y + blank else top
            is_first = not bottoms and top == y
            if top > y and style.spacing.rule != "percent":
                raise CannotSet("it has fixed line spacing below a picture or box: choose Single or Multiple")
            if top > y and not bottoms:
                top, *room, has_more, is_vague = free_room(obstacles, top + lead, height, left, right)
            y = max(y, top - blank) if bottoms else top
            if not is_first:
                ascent, height, trailing = spaced(style, *line_extent(style, words, line), False)
            if room != [left, right]:
                if words.texts and room[0] > left and style.left > style.origin:
                    raise CannotSet("it has indented text beside a picture or box: remove the indent")
                if not bottoms and room[0] > left > style.left:  # The indent then counts from the obstacle.
                    room[0] += left - style.left
                free, line = line, _break_line(style, words, first, room[0], room[1], own_label)
                ascent, height, trailing = spaced(style, *line_extent(style, words, line), is_first)
                is_unmoved = style.align == "left" and (line.stretches, line.gaps) == (
                    free.stretches,
                    free.gaps,
                )
                if words.texts and not is_unmoved:
                    if is_vague:
                        raise CannotSet("it has text that wraps tightly around a picture: choose Square")
                    if line.gaps or own_label or (has_more and (line.is_wrapped or style.align != "left")):
                        raise CannotSet(
                            "it has tabs, a list or text on both sides of a picture or box: move that"
                        )
        operators, more = draw_line(style, words, line, y + ascent, y, marks)
        if operators:
            depth = y + ascent + (height - ascent) // 2
        glyphs |= more
        y += height
        bottoms.append(y)
        drawn += operators
        if line.following is None or len(bottoms) == most_lines:
            break
        first = line.following
    height = y + style.last_leading + style.after
    glyphs |= words.glyphs
    lines = Lines(height, depth, drawn, glyphs, tuple(marks), style, bottoms, trailing, spans, label)
    if line.following is not None:
        later = replace(
            style,
            before=0,
            first_left=style.left,
            starts_page=False,
            is_continued=True,
            empty_text=words.styles[-1],
        )
        lines.rest = set_paragraph(later, words.spans_from(line.following))
    return lines


def first_lines(lines: Lines, count: int) -> Lines:
    """The part of a paragraph before a page break. Fixed text often breaks at the same places."""
    if lines.parts is None:
        lines.parts = {}
    if count not in lines.parts:
        lines.parts[count] = set_paragraph(lines.style, lines.spans, lines.label, most_lines=count)
    return lines.parts[count]


def spaced(
    style: ParagraphStyle, ascent: int, descent: int, text_height: int, is_first: bool
) -> tuple[int, int, int]:
    """A line's ascent and height with the line spacing, and what that adds below a last line."""
    rule, amount = style.spacing
    height = ascent + descent
    if rule == "exact":
        return amount * 4 // 5, amount, 0
    if rule == "at least":
        return max(amount, height) - descent, max(amount, height), 0
    added = int(text_height * (amount - 100) / 100)
    if not is_first:
        return ascent + added, height + added, max(added, 0)
    if amount < 100:
        height = height * amount // 100
        return height * 4 // 5, height, 0
    return ascent, height, added


def _break_line(
    style: ParagraphStyle, words: Words, first: int, left: int, right: int, label: Label | None
) -> Line:
    line = Line(right, [], [])
    x: float = left
    if label:
        x = _place_label(style, label, line, left)
    tab: TabStop | None = None
    while True:
        stop = words.stops[bisect_left(words.stops, first)]
        if tab:
            start = _after_tab(words, first, stop, x, tab)
            line.gaps.append((words.styles[first - 1], x, start, tab.leader))
            x = start
        last = words.fitting(first, stop, line.right - x + ROUNDING)
        if last < stop:
            if style.is_continued and "/" in words.texts[last] and " " not in "".join(words.texts[:last]):
                raise CannotSet("it has a long address at a page break: keep its lines together")
            last = _last_break(words, first, last, line.right - x, is_after_tab=tab is not None)
            line.stretches.append(Stretch(first, last, x))
            line.following, line.is_wrapped = last, True
            return line
        line.stretches.append(Stretch(first, stop, x))
        if stop == len(words.texts):
            return line
        if words.texts[stop] == "\n":
            # If the spaces before it pass the edge, the break has a line of its own.
            line.is_wrapped = (
                x + words.ends[stop] - words.ends[first] > line.right + ROUNDING and stop > first
            )
            line.following = stop + (not line.is_wrapped)
            return line
        x += words.ends[stop] - words.ends[first]
        if tab and tab.x >= right and tab in style.tabs:
            raise CannotSet(_TAB_AT_EDGE)
        tab = _next_tab(style, max(round(x), tab.x if tab else 0), style.tabs)
        first = stop + 1
        if tab.align != "left":
            if tab.x > line.right and line.gaps and line.stretches[-1].first == stop:
                raise CannotSet(_TAB_AT_EDGE)
            line.right = max(line.right, tab.x)
        elif tab.x == line.right and tab in style.tabs:
            if first < len(words.texts):
                raise CannotSet(_TAB_AT_EDGE)
        elif tab.x >= line.right:
            if tab not in style.tabs and len(line.stretches) > 1 and first < len(words.texts):
                line.following = stop
                return line
            if tab not in style.tabs or not (style.tabs_pass_edge or tab.x < style.edge):
                raise CannotSet(_TAB_AT_EDGE)
            line.right = style.visible[1] if style.tabs_pass_edge else style.edge
        room = line.right - (tab.x if tab.align == "left" else x)
        if line.right > right and words.fitting(first, stop := _stop(words, first), room) < stop:
            raise CannotSet(_TAB_AT_EDGE)


def _stop(words: Words, first: int) -> int:
    return words.stops[bisect_left(words.stops, first)]


def _last_break(words: Words, first: int, overflowing: int, room: float, is_after_tab: bool) -> int:
    last, text = overflowing, words.texts[overflowing]
    room += ROUNDING - (words.ends[overflowing] - words.ends[first])
    if "/" in text and (slash := last_slash(text[: words.fitting_length(overflowing, room) + 1])):
        # A path moves to the next line as a whole, if a space stands not far before it.
        length = slash
        while last and words.texts[last - 1][-1] not in " \t\n":
            last -= 1
            length += len(words.texts[last])
        if not last or length >= _LONGEST_PATH:
            if slash == words.fitting_length(overflowing, room):
                raise CannotSet("it has an address that is too long for its line: widen the column")
            return words.cut(overflowing, slash)
    if text[0] == "/" and room >= 0 and last == overflowing > first + 1 and words.texts[last - 1][-1] == " ":
        last -= 1  # A line begins with a slash only if the space before it passes the edge.
    while last > first and last in words.glued:
        last -= 1
    if last > first:
        return last
    if is_after_tab:
        raise CannotSet(_TAB_AT_EDGE)
    if overflowing in words.drawings:
        raise CannotSet("it has a picture that is wider than its place: make the picture smaller")
    if overflowing > first:
        raise CannotSet("it has a word of mixed formatting that is too long for its line")
    last = words.cut(overflowing, words.fitting_length(overflowing, room))
    if last == first:
        raise CannotSet("it has a column that is narrower than one letter: widen it")
    return last


def _next_tab(style: ParagraphStyle, x: int, stops: Sequence[TabStop]) -> TabStop:
    tab = next((each for each in stops if each.x > x), None)
    if x < style.left and (not tab or tab.x > style.left):
        return TabStop(style.left)
    return tab or TabStop(x + style.tab_interval - (x - style.origin) % style.tab_interval)


def _after_tab(words: Words, first: int, stop: int, x: float, tab: TabStop) -> float:
    """Where the text after a tab begins."""
    if tab.align == "left":
        return tab.x
    width = words.ends[stop] - words.ends[first]
    if stop > first:
        width += words.styles[stop - 1].overhang + words.styles[stop - 1].look.spacing
    if tab.align == "center":
        width /= 2
    elif tab.align == "decimal":
        whole, point, _ = "".join(words.texts[first:stop]).partition(".")
        if " " in whole.lstrip("£$€ ") or len(set(words.styles[first:stop])) > 1:
            raise CannotSet("it has words at a decimal tab stop: use a right tab stop")
        if point:
            width = words.styles[first].shaper.words[whole][0]
    return max(x, tab.x - width)


def _place_label(style: ParagraphStyle, label: Label, line: Line, left: int) -> float:
    """Where the text begins."""
    text = label.text + " " * (label.suffix == " ")
    word = label.style.shaper.words[text.upper() if label.style.look.capitals else text]
    x = left - word[0] * {"left": 0, "center": 0.5, "right": 1}[label.align]
    line.label = label.style, x, word
    if label.suffix != "\t":
        return x + word[0]
    stops = style.tabs if label.tab is None else sorted([*style.tabs, TabStop(label.tab)])
    tab = _next_tab(style, round(x + word[0]), stops)
    if tab.align != "left" or tab.leader or tab.x >= line.right:
        raise CannotSet("it has a list whose number is followed by an unusual tab stop: use a left one")
    return tab.x
