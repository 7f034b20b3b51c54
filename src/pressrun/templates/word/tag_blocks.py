"""Pairs the tags that open and close a block, so that a filled document is always well formed."""

import re
from collections.abc import Iterator

from pressrun.model.errors import TemplateError
from pressrun.templates.word import runs
from pressrun.templates.word.markup import CONTROL, LINK, PROPERTIES, Element, W, content_of, local_name

_BLOCKS = {"if": ("elif", "else"), "for": ("else",), "with": (), "macro": (), "set": ()}
_ALONE = ("set", "do", "break", "continue")
_TEXT_BLOCKS = ("macro", "set")  # What they hold is kept as text, for a tag to print.
_LINKS = (W + "hyperlink", LINK)


def check_structure(story: Element) -> None:
    for block in _blocks(runs.within(story, CONTROL)):
        level = min(map(_path, block), key=len)
        for tag in block:
            while len(_path(tag)) > len(level) and _move_out(tag, is_last=tag is block[-1]):
                pass
            if _path(tag) != level:
                raise TemplateError(
                    f"{block[0].get('place')} and {block[-1].get('place')} stand at different levels: put "
                    "each in a paragraph of its own and begin it with {%p, or in a row and begin it with {%tr"
                )
        if _word(block[0]) in _TEXT_BLOCKS:
            _make_plain_text(block[0], block[-1])


def is_balanced(controls: list[Element]) -> bool:
    try:
        return bool(list(_blocks(controls)))
    except TemplateError:
        return False


def _word(tag: Element) -> str:
    return re.split(r"\W", tag.get("code"), maxsplit=1)[0]


def _blocks(controls: list[Element]) -> Iterator[list[Element]]:
    """The tags of each block, such as its `if`, `else` and `endif`."""
    opened: list[list[Element]] = []
    for tag in controls:
        word, inner = _word(tag), _word(opened[-1][0]) if opened else ""
        if word in _ALONE and (word != "set" or "=" in tag.get("code")):
            continue
        if word in _BLOCKS:
            opened.append([tag])
        elif opened and word in _BLOCKS[inner]:
            opened[-1].append(tag)
        elif opened and word == "end" + inner:
            yield [*opened.pop(), tag]
        elif word.startswith("end") or word in ("elif", "else"):
            due = f", while {opened[-1][0].get('place')} is still open" if opened else ""
            raise TemplateError(f"{tag.get('place')} belongs to no tag before it{due}")
        else:
            known = ", ".join(dict.fromkeys([*_BLOCKS, *_ALONE]))
            raise TemplateError(f"a Word template has no tag like {tag.get('place')}. It has: {known}")
    if opened:
        raise TemplateError(f"{opened[-1][0].get('place')} is never closed with end{_word(opened[-1][0])}")


def _path(tag: Element) -> list[str]:
    return [local_name(each) for each in tag.iterancestors()]


def _move_out(tag: Element, is_last: bool) -> bool:
    """Moves a tag out of its parent, if the same content stays on each side of it."""
    parent = tag.getparent()
    if parent.tag not in (*_LINKS, W + "p", W + "tc", W + "tr"):
        return False
    is_first_in, is_last_in = (
        all(map(_is_blank, tag.itersiblings(preceding=is_before))) for is_before in (True, False)
    )
    if is_last_in and (is_last or not is_first_in):
        parent.addnext(tag)
    elif is_first_in:
        parent.addprevious(tag)
    return bool(tag.getparent() is not parent)


def _is_blank(element: Element) -> bool:
    if element.tag in (W + "r", W + "p", W + "tc"):
        return all(map(_is_blank, content_of(element)))
    is_space = element.tag == runs.TEXT and not element.text.strip()
    return is_space or element.tag in PROPERTIES or element.tag in (W + "bookmarkStart", W + "bookmarkEnd")


def _make_plain_text(opening: Element, closing: Element) -> None:
    if opening.getparent() is not closing.getparent():
        raise TemplateError(f"{opening.get('place')} must end in the paragraph where it begins")
    opening.set("is_text", "true")
    closing.set("is_text", "false")
