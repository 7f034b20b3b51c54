"""Sets a paragraph in lines, around whatever floats beside it."""

from collections.abc import Sequence

from msgspec.structs import replace

from pressrun.flow.boxes import CannotSet, Mark, Obstacle
from pressrun.flow.line_breaking import break_line
from pressrun.flow.line_drawing import draw_line
from pressrun.flow.line_height import line_extent, spaced
from pressrun.flow.paragraphs import Label, Lines, ParagraphStyle, Span, joined
from pressrun.flow.words import Words
from pressrun.flow.wrapping import free_room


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
        left, right = style.left if bottoms or style.is_continued else style.first_left, style.right
        own_label = None if bottoms else label
        line = break_line(style, words, first, left, right, own_label)
        extent = line_extent(style, words, line)
        ascent, height, trailing = spaced(style, extent, not bottoms)
        if is_bare and style.spacing.rule == "percent":  # It does not shrink.
            ascent, height = style.empty_text.ascent, style.empty_text.height
        may_be_tabs = line.gaps and not (first or own_label) and words.texts[0] == "\t"
        if may_be_tabs and not "".join(words.texts[: line.following]).strip(" \t"):
            ascent, height = style.text.ascent, style.text.height  # A first line of tabs has no line spacing.
        if obstacles:
            blank = max(ascent - extent.ascent, 0)  # Line spacing may lie beside one.
            top, *room, has_more, is_vague = free_room(obstacles, y + blank, height - blank, left, right)
            top = y if top == y + blank else top
            is_first = not bottoms and top == y
            if top > y and style.spacing.rule == "exact":
                raise CannotSet("it has exact line spacing below a picture or box: choose Single or Multiple")
            if top > y and not bottoms:
                top, *room, has_more, is_vague = free_room(obstacles, top + lead, height, left, right)
            y = max(y, top - blank) if bottoms or style.spacing.rule == "at least" else top
            if not is_first:
                ascent, height, trailing = spaced(style, extent, False)
            if room != [left, right]:
                if words.texts and room[0] > left and style.left > style.origin:
                    raise CannotSet("it has indented text beside a picture or box: remove the indent")
                if not bottoms and room[0] > left > style.left:  # The indent then counts from the obstacle.
                    room[0] += left - style.left
                free, line = line, break_line(style, words, first, room[0], room[1], own_label)
                ascent, height, trailing = spaced(style, line_extent(style, words, line), is_first)
                is_unmoved = style.align == "left" and (line.stretches, line.gaps) == (
                    free.stretches,
                    free.gaps,
                )
                if words.texts and not is_unmoved:
                    if is_vague:
                        raise CannotSet("it has text that wraps tightly around a picture: choose Square")
                    if has_more and (line.is_wrapped or style.align != "left"):
                        raise CannotSet("it has text on both sides of a picture or box: move that")
        # A break that ends a page and the paragraph's text ends a last line, which is not justified.
        is_last = len(bottoms) + 1 == most_lines and line.following == len(words.texts)
        operators, more = draw_line(
            replace(style, stretches_before_break=False) if is_last else style,
            words,
            line,
            y + ascent,
            y,
            marks,
        )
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
        lines.hangs = line.hangs or style.align != "left"
        later = replace(
            style,
            before=0,
            starts_page=False,
            is_continued=True,
            empty_text=style.text,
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
