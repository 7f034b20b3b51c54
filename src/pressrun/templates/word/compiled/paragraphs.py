"""Prepares a paragraph, so that a record only puts its values in and has the lines broken."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from pressrun.flow.boxes import Drawing, Float
from pressrun.flow.lines import set_paragraph
from pressrun.flow.paragraphs import Lines, ParagraphStyle
from pressrun.flow.plain_paragraph import PlainParagraph
from pressrun.flow.text import TextStyle
from pressrun.templates.word.compiled import known
from pressrun.templates.word.compiled.art import prepare_art
from pressrun.templates.word.compiled.context import Area, Context
from pressrun.templates.word.compiled.paragraph_format import ParagraphFormat
from pressrun.templates.word.compiled.pictures import inline_picture
from pressrun.templates.word.compiled.properties import choice, is_on
from pressrun.templates.word.compiled.runs import characters, family_of, page_field
from pressrun.templates.word.compiled.slots import Slots, Values
from pressrun.templates.word.markup import (
    FIELD,
    LINK,
    PICTURE,
    VALUE,
    Element,
    R,
    W,
    content_of,
    local_name,
)
from pressrun.templates.word.seam import Unsupported

# Fixed text, or a function of the paragraph's values.
Content = str | Callable[[Values], str | Drawing]

_CHARACTERS = {W + "tab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "\u2011"}
_ALIGNED_TABS = {"center": "\t", "right": "\t"}


class Paragraph:
    """It has slots of its own. A page break within it divides it into several."""

    def __init__(
        self,
        context: Context,
        element: Element,
        area: Area,
        is_first: bool = False,
        is_last: bool = False,
        starts_section: bool = False,
    ) -> None:
        self._format = ParagraphFormat(context, element, area)
        self._context, self._area = context, self._format.area
        self.slots = Slots()
        self.style = self._format.style(is_first, is_last, not content_of(element))
        self._label, self._label_slot = self._format.label(), None
        self._empty_leading = self._format.style(is_first, is_last, True).last_leading
        # With a link, even an empty one, it is never empty. The mark that ends the document has no look.
        ends_document = element.getnext() is not None and element.getnext().tag == W + "sectPr"
        if ends_document or element.find(W + "hyperlink") is not None:
            self.style = replace(self.style, empty_text=self.style.text)
            self._empty_leading = self.style.last_leading
        if level := self._format.level:
            self._label_slot = self.slots.add(lambda progress: level.next_label(progress.counters))
        self._is_numbered = bool(level and level.own.get("numFmt") != "bullet")
        self._parts: list[list[tuple[TextStyle, Content]]] = [[]]
        self._floats: list[Callable[[Values], Float]] = []
        self._texts: list[int] = []  # The slots of the record's text.
        for run, url in self._runs(element, None):
            self._add_run(run, url)
        self.is_empty = self._parts == [[]] and not self._floats
        self._is_hidden = is_on(self._format.mark, "vanish")
        if self._is_hidden and (not self.is_empty or level):
            raise Unsupported("it has a hidden paragraph mark: make it visible")
        self.ends_page = len(self._parts) > 1 and not self._parts[-1]
        if self.ends_page:
            del self._parts[-1]
        if len(self._parts) > 1 and (level or self._floats):
            raise Unsupported(
                "it has a page break within a list item or beside a picture: give it its own line"
            )
        if len(self._parts) > 1 and "pageBreakBefore" in self._format.own:
            raise Unsupported("it has text after a page break in one paragraph: give the break its own line")
        if len(self._parts) > 1 and not self._parts[0] and not starts_section:
            del self._parts[0]
            self.style = replace(self.style, starts_page=True)
        self._later_style = replace(self.style, starts_page=True)
        self.set_text = self._plain()

    def _runs(self, holder: Element, url: str | None) -> Iterator[tuple[Element, str | None]]:
        for child in content_of(holder):
            if child.tag == W + "r":
                yield child, url
            elif child.tag == LINK:
                yield from self._runs(child, child.get("url"))
            elif child.tag == W + "hyperlink":
                target = self._context.source.package.relationships(self._area.part).get(child.get(R + "id"))
                fragment = f"#{child.get(W + 'anchor')}" if child.get(W + "anchor") else ""
                yield from self._runs(child, target.target + fragment if target else None)
            elif not local_name(child).startswith(("bookmark", "perm")):
                raise known.unsupported(local_name(child))

    def _add_run(self, run: Element, url: str | None) -> None:
        properties = self._format.run_properties(run.find(W + "rPr"))
        if is_on(properties, "vanish"):
            return
        for child in content_of(run):
            if child.tag == W + "sym":
                properties = properties | {"font": (None, child.get(W + "font"))}
            family = family_of(self._context, properties)
            if content := self._content(child, family):
                # A field is a stretch of its own, which decides what shows after a tab.
                own = properties | {"own": FIELD} if child.tag == FIELD and self.style.tabs else properties
                self._parts[-1].append((self._format.text_style(own, url), content))

    def _content(self, child: Element, family: str) -> Content | None:
        if child.tag == W + "t":
            return characters(family, (child.text or "").replace("\n", " "))
        if child.tag == W + "sym":
            return characters(family, chr(int(child.get(W + "char", "20"), 16)))
        if child.tag == W + "br" and child.get(W + "type", "textWrapping") != "textWrapping":
            if child.get(W + "type") != "page" or not self._area.is_body:
                raise Unsupported("it has a column break, or a page break within a table or box: remove it")
            self._parts.append([])
            return None
        if child.tag == W + "ptab":  # LibreOffice takes it for a plain tab, unless it is aligned left.
            return choice(_ALIGNED_TABS, child.get(W + "alignment"), "a left alignment tab: use a line break")
        if child.tag in _CHARACTERS:
            return _CHARACTERS[child.tag]
        if child.tag in (VALUE, FIELD):
            characters(family, "a")  # A record's text in a font of signs is left to LibreOffice.
            self._texts.append(self.slots.add(child if child.tag == VALUE else page_field(child.get("code"))))
            return itemgetter(self._texts[-1])
        if child.tag == PICTURE:
            slot = self.slots.add(child)
            return lambda values: inline_picture(values[slot]) if values[slot] else ""
        if child.tag not in known.ART:
            raise known.unsupported(local_name(child))
        inline, floating = prepare_art(self._context, child, self._area, self.slots)
        self._floats += [floating] if floating else []
        return inline

    def _plain(self) -> Callable[[Any], Lines] | None:
        """If all is text of one style: a quicker way to set it, from its value or a tuple of its values."""
        [spans, *later] = self._parts
        styles = {style for style, _ in spans}
        is_text = len(self.slots) == len(self._texts) == sum(callable(content) for _, content in spans) > 0
        if later or not is_text or self._floats or len(styles) > 1:
            return None
        if self._empty_leading != self.style.last_leading:
            return None
        set_text = PlainParagraph(self.style, *styles).set
        pattern = "".join(each.replace("%", "%%") if isinstance(each, str) else "%s" for _, each in spans)
        return set_text if pattern == "%s" else lambda values: set_text(pattern % values)

    def set(self, values: Values) -> list[Lines]:
        if self.set_text:
            return [self.set_text(values[0] if len(values) == 1 else tuple(values))]
        if self._is_hidden:
            return []
        label = self._label
        if label and self._is_numbered and self._label_slot is not None:
            label = label._replace(text=values[self._label_slot])
        style: ParagraphStyle = self.style
        found = []
        for part in self._parts:
            spans = [
                (text, content if isinstance(content, str) else content(values)) for text, content in part
            ]
            if spans and not any(content for _, content in spans):
                style = replace(style, last_leading=self._empty_leading)
            found.append(set_paragraph(style, spans, label))
            style = self._later_style
        if self._floats:
            found[0].floats = tuple(each(values) for each in self._floats)
        return found
