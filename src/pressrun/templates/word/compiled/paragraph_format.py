"""Resolves a paragraph's formatting from the defaults, its table, its style, its list and itself."""

from typing import Any

from pressrun.flow.boxes import Border
from pressrun.flow.paragraphs import Label, LineSpacing, ParagraphStyle, TabStop
from pressrun.flow.text import TextStyle
from pressrun.templates.word.compiled.context import Area, Context
from pressrun.templates.word.compiled.frames import paragraph_frame
from pressrun.templates.word.compiled.properties import (
    Properties,
    borders,
    choice,
    is_on,
    read,
    shading,
    twips,
)
from pressrun.templates.word.compiled.runs import characters, family_of, text_style
from pressrun.templates.word.compiled.styles import inherited
from pressrun.templates.word.markup import Element, W
from pressrun.templates.word.seam import Unsupported

_SIDES: dict[str, Any] = {
    "left": "left",
    "start": "left",
    "center": "center",
    "right": "right",
    "end": "right",
}
_ALIGNMENTS: dict[str, Any] = _SIDES | {"both": "justify"}
_TABS: dict[str, Any] = _SIDES | {"num": "left", "decimal": "decimal"}
_LEADERS = {"none": "", "dot": ".", "hyphen": "-", "underscore": "_", "heavy": "_", "middleDot": "·"}
_SUFFIXES: dict[str, Any] = {"tab": "\t", "space": " ", "nothing": ""}
_UNNOTICED = {"spacing.val", "caps", "smallCaps", "highlight"}
_WEB_SPACING, _OLD_WEB_SPACING = 280, 100


class ParagraphFormat:
    def __init__(self, context: Context, paragraph: Element, area: Area) -> None:
        self._context = context
        styles = context.styles
        own = read(paragraph.find(W + "pPr"))
        self.own = own
        self._chain = styles.chain(own.get("pStyle"), "paragraph")
        layers = [read(each.find(W + "pPr")) for each in self._chain] + [own]
        listed = {key: value for layer in layers for key, value in layer.items() if key in ("numId", "ilvl")}
        self.level = context.numbering.level(listed.get("numId"), listed.get("ilvl"))
        if "numId" in listed:
            # A list's indents override what is inherited, but not what stands beside the list's name.
            named_at = max(index for index, layer in enumerate(layers) if "numId" in layer)
            indents = read(self.level.element.find(W + "pPr")) if self.level else {}
            if not self.level and any("numId" in layer for layer in layers[:named_at]):
                indents = {"ind.left": "0", "ind.first": 0}
            if "numId" in own and "ind.firstLine" in own and "ind.right" not in own:
                indents = {}  # LibreOffice then forgets the list's left indent.
            layers.insert(named_at, {key: value for key, value in indents.items() if key.startswith("ind")})
        self.properties = styles.paragraph_defaults | inherited(area.table_formats, "pPr")
        for layer in layers:
            self.properties |= layer
        self.shading = shading(self.properties.get("shd"))
        self.frame = paragraph_frame(self.properties, area)
        if self.frame and (self.shading or any(borders(self.properties, "pBdr"))):
            raise Unsupported("it has a frame with borders or shading: use a text box")
        context.has_frames |= bool(self.frame)
        area = self.frame.area if self.frame else area
        self.area = area._replace(background=self.shading or area.background)
        self._runs = styles.run_defaults | inherited([*area.table_formats, *self._chain], "rPr")
        self._own_runs = [read(run.find(W + "rPr")) for run in paragraph.iter(W + "r")]
        self._ignored: set[str] = set()
        self._from_table: Properties = {}  # It overrides a character style.
        if area.table_formats:
            self._yield_to_table(inherited(area.table_formats, "rPr"))
        self.mark = self.run_properties(paragraph.find(f"{W}pPr/{W}rPr"))
        self._first_run = paragraph.find(f".//{W}r")

    def _yield_to_table(self, table: Properties) -> None:
        """Where LibreOffice lets a table's style override the formatting that is nearer to the text."""
        styles = self._context.styles
        self._from_table = {key: value for key, value in table.items() if self._runs[key] == value}
        if not self._context.settings.normal_overrides_tables and self._chain == styles.chain(
            None, "paragraph"
        ):
            if "sz" in table and self._runs["sz"] in ("22", "24"):
                self._runs["sz"] = table["sz"]
            if "jc" not in self.own and self.properties.get("jc") == "left":
                self.properties["jc"] = inherited(self.area.table_formats, "pPr").get("jc", "left")
        # Runs that differ from each other lose a setting in which all of them repeat the paragraph's style.
        runs = self._own_runs
        if any(run != runs[0] for run in runs):
            named = styles.run_defaults | inherited(self._chain, "rPr")
            for key in table.keys() & {"b", "i", "sz"}:
                if all(run.get(key, usual) == usual for usual in [named.get(key, "0")] for run in runs):
                    self._ignored.add(key)

    def run_properties(self, holder: Element | None) -> Properties:
        own = {key: value for key, value in read(holder).items() if key not in self._ignored}
        chain = self._context.styles.chain(own["rStyle"], "character") if "rStyle" in own else []
        written = tuple((each.tag, *each.items()) for each in ([] if holder is None else holder))
        named = inherited(chain, "rPr") | self._from_table if chain else {}
        return self._runs | named | own | {"own": written or None}

    def text_style(self, properties: Properties, url: str | None = None) -> TextStyle:
        return text_style(self._context, properties, self.area, url)

    def style(self, is_first: bool, is_last: bool, is_empty: bool) -> ParagraphStyle:
        """The flags say whether it begins and ends its area, where automatic spacing is dropped."""
        properties, area, settings = self.properties, self.area, self._context.settings
        left = area.left + twips(properties.get("ind.left"))
        spacing = {side: twips(properties.get(f"spacing.{side}")) for side in ("before", "after")}
        is_automatic = False
        is_in_margin = area.part != self._context.source.package.main and not area.is_floating
        for side, is_dropped in (("before", is_first), ("after", is_last and area.cell_depth)):
            decisive = self.own if f"spacing.{side}" in self.own else properties
            if is_on(decisive, f"spacing.{side}Autospacing"):
                spacing[side] = (
                    _OLD_WEB_SPACING if settings.adds_spacing else 0 if is_dropped else _WEB_SPACING
                )
                is_automatic = True
        is_styled_list = self.level and ("numId" not in self.own or is_on(properties, "contextualSpacing"))
        if is_automatic and (area.cell_depth > 1 or is_in_margin or is_styled_list):
            raise Unsupported("it has automatic spacing in a header, a list or an inner table: type a number")
        named: object = tuple(self._chain[-1:])
        listed: list[object] = [self.level.list_id] if self.level else []
        line = _line_spacing(*properties.get("line", ("auto", 240)))
        is_wide = line.rule == "percent" and line.amount > 100
        size = twips((self.mark if is_empty else self._runs).get("sz", "20")) * 10
        if min(spacing.values()) < 0:
            raise Unsupported("it has negative spacing around a paragraph: set it to 0 or more")
        frame = borders(properties, "pBdr")
        if area.cell_depth:  # Side borders stand outside the indents, where a cell shows only shading.
            inset = min(left, left + properties.get("ind.first", 0)) - area.left
            frame = frame._replace(
                left=frame.left if inset > 0 else self._unseen(frame.left),
                right=frame.right if twips(properties.get("ind.right")) > 0 else self._unseen(frame.right),
            )
        last_leading = int(size * (line.amount - 100) * 1.15 / 100) if is_wide else 0
        if area.cell_depth and is_in_margin:
            last_leading += last_leading + spacing["after"]  # It ends both a cell and a header or footer.
        return ParagraphStyle(
            left=left,
            right=area.right - twips(properties.get("ind.right")),
            first_left=left + properties.get("ind.first", 0),
            origin=area.left,
            edge=area.right,
            visible=area.visible,
            text=self.text_style(self._runs),
            empty_text=self.text_style(self.mark),
            align=choice(_ALIGNMENTS, properties.get("jc", "left"), "distributed text: justify it instead"),
            before=spacing["before"],
            after=spacing["after"],
            families=frozenset([named, *listed]),
            snug_with=frozenset([named] * is_on(properties, "contextualSpacing") + listed * is_automatic),
            last_leading=last_leading,
            frame=self.frame,
            adds_spacing=settings.adds_spacing,
            spacing=line,
            tabs=_tabs(properties, area),
            tab_interval=settings.tab_interval,
            tabs_pass_edge=not settings.is_modern and not area.cell_depth,
            fits_last_picture=not settings.is_modern,
            stretches_before_break=settings.stretches_before_break,
            starts_page=area.is_body and is_on(properties, "pageBreakBefore"),
            keeps_with_next=is_on(properties, "keepNext"),
            keeps_together=is_on(properties, "keepLines") or is_on(properties, "keepNext"),
            fewest_lines=2 if is_on(properties, "widowControl") else 1,
            borders=frame if any(frame) else None,
            shading=self.shading,
        )

    def _font(self, properties: Properties) -> object:
        return self.text_style(properties).look._replace(source=None), properties.get("color")

    def _unseen(self, border: Border | None) -> Border | None:
        return border._replace(colour=self.shading) if border and self.shading else None

    def label(self) -> Label | None:
        """With the text of a bullet. That of a number is counted for each record."""
        if not (level := self.level):
            return None
        # The paragraph mark lends the label its look, but not its underline or its position.
        lent = {key: value for key, value in self.mark.items() if key not in ("u", "vertAlign", "shd")}
        if level.own.get("numFmt") == "bullet":
            lent |= {"b": "0", "i": "0"}
        properties = lent | read(level.element.find(W + "rPr"))
        # LibreOffice goes on with the font of the item's first letter if it sees no difference.
        first = self.run_properties(None if self._first_run is None else self._first_run.find(W + "rPr"))
        unnoticed = {key: first[key] for key in first.keys() & _UNNOTICED}
        if unnoticed and self._font(properties | unnoticed) == self._font(first):
            is_misaligned = is_on(first, "caps") and level.own.get("lvlJc") == "right"
            if is_misaligned or is_on(first, "smallCaps") or twips(first.get("spacing.val")):
                raise Unsupported("it has capitals or spaced letters in a list: format its numbers so too")
            properties |= unnoticed
        stops = _tabs(read(level.element.find(W + "pPr")), self.area)
        return Label(
            self.text_style(properties),
            characters(family_of(self._context, properties), level.own.get("lvlText", "")),
            choice(_SIDES, level.own.get("lvlJc", "left"), "justified list numbers: align them left"),
            choice(_SUFFIXES, level.own.get("suff", "tab"), "an unknown gap after a list's numbers"),
            stops[0].x if stops else None,
        )


def _line_spacing(rule: str | None, amount: int) -> LineSpacing:
    if rule == "auto" and amount >= 0:
        # LibreOffice divides in hundredths of a millimetre, so that Word's usual 278 gives 115 and not 116.
        return LineSpacing("percent", max(round(amount * 127 / 72) * 100 // 423 or 100, 50))
    if rule in ("exact", None) and amount > 0:
        return LineSpacing("exact", amount)
    if rule == "atLeast" and amount >= 0:
        return LineSpacing("at least", amount)
    raise Unsupported("it has an unusual line spacing: choose it again under Paragraph")


def _tabs(properties: Properties, area: Area) -> tuple[TabStop, ...]:
    stops = (
        TabStop(
            area.left + int(key.removeprefix("tab.")),
            choice(_TABS, tab.get(W + "val"), "a bar tab stop: use a border"),
            choice(_LEADERS, tab.get(W + "leader", "none"), "an unknown leader at a tab stop: choose dots"),
        )
        for key, tab in properties.items()
        if key.startswith("tab.") and tab.get(W + "val") != "clear"
    )
    return tuple(sorted(stops))
