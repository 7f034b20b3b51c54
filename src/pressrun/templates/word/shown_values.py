"""Checks that LibreOffice shows a record's values. It draws a box for a missing glyph and says nothing,
and leaves out the lines that a text box or a row of exact height has no room for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pressrun.model.errors import RenderError
from pressrun.model.messages import missing_glyph
from pressrun.templates.word.filled import Filled, FilledParts, Node
from pressrun.templates.word.fonts import SYMBOL_FONTS, Fonts, styles_in_use
from pressrun.templates.word.markup import PICTURE, PLACEHOLDER, VALUE, Element, R, W, enclosing
from pressrun.templates.word.package import Package

# A PDF gives back the text of these scripts as it was written: Latin, Greek, Cyrillic and East Asian ones.
_WORD = re.compile(
    "[0-9a-z\xdf-\xf6\xf8-\u02af\u0386-\u0481\u1e00-\u1eff\u3041-\u3096\u4e00-\u9fff\uac00-\ud7a3]+"
)
_BREAKABLE_LENGTH = 10
_FIXED_HEIGHT = "a text box, a frame or a row of exact height that is too small for its value"
_OFF = ("0", "false", "off")


class ShownValues:
    """Knows which of a template's values are meant to be seen."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._shown_in = lru_cache(4096)(self._find_shown)
        self._parts = [package.main]
        # Other headers and footers may have no page to stand on, and a note always has room.
        links = package.relationships(package.main)
        for section in package.tree(package.main).findall(f".//{W}sectPr")[:1]:
            kind = "first" if any(map(_is_on, section.iter(W + "titlePg"))) else "default"
            keys = [each.get(R + "id") for each in section if each.get(W + "type") == kind]
            self._parts += [links[key].target for key in keys if key in links]

    def of(self, parts: FilledParts) -> Iterator[str]:
        return (value for name in self._parts if name in parts for value in self._within(parts[name]))

    def _within(self, filled: Filled) -> Iterator[str]:
        node, items = filled
        if not node.is_open:
            shown = self._shown_in(node) if items else []
            yield from (value for value, is_shown in zip(items, shown, strict=True) if is_shown)
        elif not _is_merged_away(node.element):
            for item in items:
                yield from self._within(item)

    def _find_shown(self, node: Node) -> list[bool]:
        markers = node.element.iter(VALUE, PICTURE, PLACEHOLDER)
        return [marker.tag == VALUE and not self._is_hidden(marker) for marker in markers]

    def _is_hidden(self, marker: Element) -> bool:
        run, paragraph = marker.getparent(), enclosing(marker, W + "p")
        uses = run.findall(f"{W}rPr/{W}rStyle")
        uses += [] if paragraph is None else paragraph.findall(f"{W}pPr/{W}pStyle")
        holders = (run, *styles_in_use(self._package, uses))
        return any(map(_is_merged_away, marker.iterancestors(W + "tc"))) or any(
            _is_on(each) if each.tag == W + "vanish" else SYMBOL_FONTS.match(each.get(W + "ascii", ""))
            for holder in holders
            for each in holder.iterfind(f"{W}rPr/*")
        )


def check_glyphs(parts: FilledParts, fonts: Fonts) -> None:
    if character := fonts.first_missing("".join(value for part in parts.values() for value in _texts(part))):
        raise RenderError(missing_glyph(character))


def check_all_printed(values: Iterable[str], pdf: bytes) -> None:
    from pressrun.pdf.visibility.check import quoted, unseen
    from pressrun.templates.word.comparison import page_texts

    pages = page_texts(pdf)
    words = _words(" ".join(pages))
    printed, joined = Counter(words), "".join(words)
    for word, count in Counter(_words(" ".join(values))).items():
        if printed[word] >= count or joined.count(word) >= count:  # It may touch other text, or be broken.
            continue
        cuts = range(1, len(word)) if len(pages) > 1 and len(word) >= _BREAKABLE_LENGTH else ()
        if not any(word[:at] in joined and word[at:] in joined for at in cuts):  # By the end of a page.
            raise unseen("text is left off the pages", f"the word {quoted(word)}", _FIXED_HEIGHT, pdf)


def _texts(filled: Filled) -> Iterator[str]:
    node, items = filled
    for item in items:
        yield from _texts(item) if node.is_open else [item] if isinstance(item, str) else []


def _words(text: str) -> list[str]:
    """In one case and with no accents, since a style may print capitals and a font may draw accents apart."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.upper().casefold()))
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def _is_on(setting: Element) -> bool:
    return setting.get(W + "val") not in _OFF


def _is_merged_away(cell: Element) -> bool:
    merges = cell.findall(f"{W}tcPr/{W}vMerge") + cell.findall(f"{W}tcPr/{W}hMerge")
    return any(merge.get(W + "val") != "restart" for merge in merges)
