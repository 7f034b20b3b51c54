"""Settles the fields that refer to other parts of the document, where no layout is needed for that."""

import re
from itertools import pairwise

from pressrun.model.errors import TemplateError
from pressrun.templates.word import runs
from pressrun.templates.word.field_codes import text_in
from pressrun.templates.word.markup import CONTROL, FIELD, VALUE, Element, W, enclosing, new, remove, unwrap

_WORD = re.compile(r'"([^"]*)"|(\S+)')


def settle_references(roots: list[Element], styles: Element | None, language: str) -> set[str]:
    """`roots` begins with the main part. Returns the bookmarks that links and the layout's fields need."""
    bookmarks = {
        start.get(W + "name", "").casefold(): start
        for root in roots
        for start in root.iter(W + "bookmarkStart")
    }
    needed = {link.get(W + "anchor", "").casefold() for root in roots for link in root.iter(W + "hyperlink")}
    markers = [marker for root in roots for marker in root.iter(FIELD)]
    for marker in markers:
        code = marker.get("code")
        name, target, *switches = [*(quoted or bare for quoted, bare in _WORD.findall(code)), ""]
        start = bookmarks.get(target.casefold())
        if name in ("REF", "PAGEREF", "NOTEREF") and start is None:
            raise _refusal(code, "its bookmark is gone. Update the field in Word, or delete it")
        if name == "SECTIONPAGES":
            if len(roots[0].findall(f".//{W}sectPr")) > 1:
                raise _refusal(
                    code, "the document has several sections. Use NUMPAGES, or PAGEREF to a bookmark"
                )
            marker.set("code", code.replace(name, "NUMPAGES"))
        elif name == "SEQ":
            _settle_sequence(marker, markers)
        elif name == "NOTEREF":
            unwrap(marker.getparent(), runs.text_runs(marker.getparent(), _note_number(start, code)))
        elif name == "STYLEREF":
            _copy(_styled(roots[0], styles, target, code), marker, switches, language)
        elif name == "REF" and (content := _bookmarked(start)) is not None and not _asks_layout(switches):
            _copy(content, marker, switches, language)
        elif name in ("REF", "PAGEREF"):
            needed.add(target.casefold())
            # To LibreOffice the case of a bookmark's name matters.
            spelt = bookmarks[target.casefold()].get(W + "name")
            marker.set("code", name + code[len(name) :].replace(target, spelt, 1))
    return needed


def check_contents(main: Element) -> None:
    """A table of contents is kept as Word saved it, which may be with the last person's values."""
    for start in main.iter(W + "bookmarkStart"):
        heading = enclosing(start, W + "p") if start.get(W + "name", "").startswith("_Toc") else None
        if heading is not None and any(each.get("place").startswith("{ ") for each in heading.iter(VALUE)):
            raise _refusal(
                "TOC", "a heading holds a merge field. Take it out, or delete the table of contents"
            )


def _refusal(code: str, advice: str) -> TemplateError:
    return TemplateError(f"the {code.split()[0]} field {{ {code} }} cannot be used: {advice}")


def _settle_sequence(marker: Element, markers: list[Element]) -> None:
    """LibreOffice prints a hidden number too, and counts none that has no format."""

    def is_hidden(code: str) -> bool:
        return r"\h" in code.lower().split() and "\\*" not in code

    code = marker.get("code")
    if is_hidden(code):
        others = [each.get("code") for each in markers]
        if any(each.split()[:2] == code.split()[:2] and not is_hidden(each) for each in others):
            raise _refusal(code, r"a hidden number cannot be counted. Delete it, or its switch \h")
        remove(marker.getparent())
    elif "\\*" not in code:
        marker.set("code", rf"{code} \* ARABIC")


def _asks_layout(switches: list[str]) -> bool:
    """For a paragraph's number, or for "above" or "below"."""
    return any(switch.lower() in (r"\r", r"\n", r"\w", r"\p") for switch in switches)


def _bookmarked(start: Element) -> list[Element] | None:
    """The runs of a bookmark, if it lies within a paragraph and holds only text and values."""
    content: list[Element] = []
    for each in start.itersiblings():
        if each.tag == W + "bookmarkEnd" and each.get(W + "id") == start.get(W + "id"):
            return content
        if next(each.iter(CONTROL, FIELD, W + "p"), None) is not None:
            break
        content += each.iter(W + "r")
    return None


def _styled(main: Element, styles: Element | None, name: str, code: str) -> list[Element]:
    named = {
        style.get(W + "styleId")
        for style in ([] if styles is None else styles.iter(W + "style"))
        if name.casefold() in (each.get(W + "val", "").casefold() for each in style.iter(W + "name"))
    }
    uses = [each for each in main.iter(W + "pStyle", W + "rStyle") if each.get(W + "val") in named | {name}]
    paragraphs = {enclosing(use, W + "p") for use in uses}
    if len(paragraphs) != 1 or next(next(iter(paragraphs)).iter(CONTROL, FIELD), None) is not None:
        raise _refusal(
            code, "it works only where one paragraph has that style. Type the text, or a merge field"
        )
    return list(dict.fromkeys(run for use in uses for run in use.getparent().getparent().iter(W + "r")))


def _copy(content: list[Element], marker: Element, switches: list[str], language: str) -> None:
    pieces = [
        f"({child.get('code')})" if (child := runs.child_of(run)).tag == VALUE else repr(text_in(run))
        for run in content
    ]
    formats = [
        (switch[1], argument) for switch, argument in pairwise(switches) if switch in (r"\*", r"\#", r"\@")
    ]
    joined = pieces[0] if len(pieces) == 1 else f"[{', '.join(pieces)}] | word_join"
    code = f"{joined} | word_format({formats!r}, {language!r})"
    unwrap(marker, [new(VALUE, code=code, place=f"{{ {marker.get('code')} }}")])


def _note_number(start: Element, code: str) -> str:
    notes = list(start.getroottree().iter(W + "footnoteReference"))
    note = next(
        (found for each in start.itersiblings() for found in each.iter(W + "footnoteReference")), None
    )
    if note is None:
        raise _refusal(code, "it refers to no footnote. Type the number")
    return str(notes.index(note) + 1)
