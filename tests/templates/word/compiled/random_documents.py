"""Generates a Word template and a record for it from a seed, with every feature of the compiled engine."""

from itertools import pairwise

from templates.word.compiled import building as b
from templates.word.compiled import random_styles
from templates.word.compiled.building import paragraph, run, w
from templates.word.compiled.random_styles import FAMILIES, Choices

_WORDS = (  # noqa: SIM905
    "a an of to in the and for with per each Tax VAT Total invoice payment delivery "
    "quarterly Warranty office efficient fulfil Your AVAILABLE maintenance "
    "subscription acknowledgement Müller café Ångström 7 42 2027 1,250.00 19% €45.90 "
    "$12 No. Ltd. terms, due; note: end. (net) e-mail long-term"
).split(" ")
_ODD_WORDS = (  # noqa: SIM905
    "and/or 12/03/2027 2027-03-12 -15.00 \u2013 — “quoted” it\u2019s A&B #17 a@example.com +44 "
    "50\xa0kg why? [sic] Straße § © … 3*4 https://example.com/pay/now x\u2013y (a) % - / "
    '10.5% R&D, "so" DE89370400440532013000'
).split(" ")


def generate(seed, without=()):
    """The file, the record, and the names of the features that it has."""
    generator = _Generator(Choices(seed, without))
    return generator.document(), generator.record, generator.c.used


class _Generator:
    def __init__(self, choices):
        self.c, self.record = choices, {}
        # A table beside a picture, a box or a frame is not compiled, so they are mostly kept apart.
        self.has_obstacles = self.has_tables = False

    def document(self):
        c = self.c
        parts = {name: getattr(random_styles, name)(c) for name in ("styles", "numbering", "settings")}
        body = ""
        for is_last in [False] * c.has("sections", 0.7) + [True]:
            size = c.pick((8391, 11906), (11900, 16840), (11906, 8391), (12240, 9000))
            margins = {side: c.pick(720, 850, 1134, 1417) for side in ("left", "right", "top", "bottom")}
            width = size[0] - margins["left"] - margins["right"]
            body += "".join(self.block(width) for _ in range(c.randint(2, 12)))
            section = b.section(*self.section(parts, width), size=size, **margins)
            body += section if is_last else paragraph(c.pick("", self.text(5)), section)
        return b.docx(body, background=c.maybe("background", 0.3, w("background", color="FFF8E7")), **parts)

    def section(self, parts, width):
        c = self.c
        has_title = c.has("title page", 0.6)
        for name in ("header", "footer"):
            for kind in ("default", "first", "even") if c.has(name, 0.9) else ():
                if kind == "default" or c.random() < 0.7:
                    parts[part := f"{name}{len(parts)}"] = self.margin(width, name)
                    yield b.reference(part, kind)
        sides = (w(side, val="single", sz=4, space=12) for side in ("top", "left", "bottom", "right"))
        yield c.maybe("page borders", 0.3, w("pgBorders", *sides, offsetFrom="page"))
        yield c.maybe(
            "page numbering", 0.5, w("pgNumType", start=c.pick(None, 1, 5), fmt=c.pick(None, "lowerRoman"))
        )
        yield w("titlePg") * has_title

    def margin(self, width, name):
        c = self.c
        numbers = run("Page ") + b.field("PAGE") + run(" of ") + b.field("NUMPAGES")
        stops = w("tabs", w("tab", val="center", pos=width // 2), w("tab", val="right", pos=width))
        lines = [
            paragraph(numbers, w("jc", val=c.pick("center", "right"))),
            paragraph(run(f"{self.text(1)}\t{self.text(1)}\t") + numbers, stops),
            self.paragraph(width, 0, content=run(self.text(6), *self.look())),
        ]
        content = "".join(c.sample(lines, c.randint(1, 2)))
        if c.has("table in margin", 0.3):
            content = b.table([width // 2] * 2, [b.row([self.text(3), lines[0]])]) + paragraph()
        return content + (
            paragraph(self.art(width, True)) if name == "header" and c.has("art in header", 0.6) else ""
        )

    def words(self, most):
        c = self.c
        words = (
            c.choice(_ODD_WORDS if c.has("odd words", 0.15) else _WORDS) for _ in range(c.randint(1, most))
        )
        return "".join(word + (c.maybe("two spaces", 0.05, " ")) + " " for word in words).strip()

    def text(self, most):
        if self.c.random() < 0.5:
            return self.words(most)
        self.record[name := f"v{len(self.record)}"] = (
            "" if self.c.has("empty value", 0.1) else self.words(most)
        )
        return f"{{{{ {name} }}}}"

    def look(self):
        c = self.c
        return [
            c.maybe("character style", 0.15, w("rStyle", val="Loud")),
            c.maybe("fonts", 0.25, b.font(c.choice(FAMILIES))),
            c.maybe("bold", 0.3, c.pick(w("b"), w("i"), w("b") + w("i"), w("b", val=0))),
            c.maybe("capitals", 0.1, w(c.pick("caps", "smallCaps"))),
            c.maybe("letter spacing", 0.1, w("spacing", val=c.pick(-10, 5, 20, 40))),
            c.maybe("sizes", 0.3, w("sz", val=c.pick(16, 18, 19, 24, 28, 36))),
            c.maybe(
                "decoration", 0.2, c.pick(w("u", val="single"), w("strike"), w("highlight", val="yellow"))
            ),
            c.maybe("scripts", 0.08, w("vertAlign", val=c.pick("superscript", "subscript"))),
        ]

    def runs(self, width, most):
        c = self.c
        for index in range(count := c.pick(1, 1, 2, 4)):
            text = self.text(max(most // count, 1)) + " " * (index < count - 1 and c.random() < 0.95)
            xml = run(text + c.maybe("line breaks", 0.2, "\n"), *self.look())
            if c.has("links", 0.1):
                xml = b.link(xml)
            elif c.has("content controls", 0.1):
                xml = w("sdt", w("sdtPr"), w("sdtContent", xml))
            yield xml
            if c.has("inline pictures", 0.08):
                yield b.inline(b.picture(min(width // 2, c.pick(300, 900)), c.pick(150, 600)))

    def paragraph(self, width, most, *first, content=None, is_free=False):
        """One that is free stands in the body, outside tables and lists."""
        c = self.c
        if content is None:
            content = "" if c.has("empty paragraphs", 0.2) else "".join(self.runs(width, most))
        named = c.maybe(
            "styles", 0.3 * (width > 3000), w("pStyle", val=c.pick("Aside", "Item", *["Head"] * is_free))
        )
        indent = c.pick(
            {"left": 400},
            {"right": 500},
            {"firstLine": 360},
            {"left": 567, "hanging": 567},
            {"left": -100 * is_free},
        )
        # As in Word, the mark of a list's item is formatted if the item begins with such letters.
        opening = content.partition("</w:r>")[0]
        is_marked = bool(first) and ("smallCaps" in opening or "w:spacing" in opening)
        mark = w("rPr", w("color", val="000000")) * is_marked
        sides = c.pick("bottom", "top", "top left bottom right")
        return paragraph(
            content,
            *(first or [named]),
            c.maybe("keep", 0.2, w(c.pick("keepLines", *["keepNext"] * is_free))),
            c.maybe("widows", 0.4, w("widowControl", val=0)),
            c.maybe(
                "paragraph borders",
                0.15 if is_free else 0.03,
                b.borders("pBdr", sides, sz=c.pick(4, 12), space=c.pick(1, 4)),
            ),
            c.maybe("paragraph shading", 0.15, b.shading(c.pick("EEEEEE", "1F1F3F"))),
            random_styles.spacing(c, is_free) if c.random() < 0.4 else "",
            c.maybe("indents", 0.3 * (width > 3000), w("ind", **indent)),
            c.maybe("alignment", 0.5, w("jc", val=c.pick("center", "right", "both", "both"))),
            c.maybe("paragraph marks", 0.3, w("rPr", w("sz", val=c.pick(12, 32)), c.pick("", w("b"))))
            or mark,
        )

    def block(self, width):
        c = self.c
        if not self.has_obstacles and (c.has("tables", 0.3) or c.has("more tables", 0.3)):
            return self.table(width) + self.paragraph(width, 8)
        if c.has("lists", 0.25):
            number = w("numId", val=c.randint(1, 3))
            items = (
                w("pStyle", val="Item") + w("numPr", w("ilvl", val=c.pick(0, 0, 1, 2)), number)
                for _ in range(4)
            )
            return "".join(
                self.paragraph(width, 20, c.pick(item, item, w("pStyle", val="Clause"))) for item in items
            )
        if c.has("tabs", 0.25):
            return self.tabbed(width)
        if c.has("inline pictures", 0.1):
            return self.paragraph(width, 0, content=b.inline(b.picture(1200, c.pick(100, 600))))
        if not (self.has_obstacles or self.has_tables) and c.has("frames", 0.15):
            down = c.pick({"vAnchor": "page", "y": 2200}, {"vAnchor": "text", "y": 1})
            across = c.pick({"hAnchor": "page", "x": 700}, {"hAnchor": "margin", "x": width - 2600})
            height = c.pick({}, {"h": 2400, "hRule": "exact"}, {"h": 900})
            frame = w(
                "framePr", w=2600, hSpace=141, wrap=c.pick("around", "notBeside"), **down, **across, **height
            )
            self.has_obstacles = True
            return paragraph(self.text(3), frame) + paragraph(self.text(3), frame) + paragraph(self.text(40))
        if c.has("page breaks", 0.1):
            page_break = run(w("br", type="page"))
            content = c.pick(page_break, run("end") + page_break, page_break + run("start"), None)
            return self.paragraph(width, 9, w("pageBreakBefore") * (not content), content=content)
        if c.has("art", 0.15):
            return paragraph(self.art(width) + run(self.text(60))) + paragraph(self.text(40))
        if c.has("paragraph loops", 0.15):
            self.record[name := f"v{len(self.record)}"] = [self.words(30) for _ in range(c.randint(0, 6))]
            repeated = self.paragraph(width, 0, content="{{ x }}")
            return paragraph(f"{{%p for x in {name} %}}") + repeated + paragraph("{%p endfor %}")
        return self.paragraph(width, c.pick(4, 30, 120), is_free=True)

    def tabbed(self, width):
        c = self.c
        places = sorted(c.sample([width // 3, width * 2 // 3, width], c.randint(0, 2)))
        kinds = {
            at: "right" if at == width else c.pick("left", "center", "right", "decimal") for at in places
        }
        if c.has("tabs past the margin", 0.1):
            kinds[width + 300] = c.pick("left", "right")
        stops = (
            w("tab", val=kind, leader=c.pick(None, "dot", "underscore"), pos=at) for at, kind in kinds.items()
        )
        texts = ["1,250.00" if kind == "decimal" else self.text(2) for kind in kinds.values()]
        texts = texts or [c.pick("", self.text(3)) for _ in range(c.randint(1, 6))]
        content = "".join(
            run(text, *self.look()) for text in [self.text(2), *(f"\t{each}" for each in texts)]
        )
        return self.paragraph(width, 0, w("tabs", *stops), content=content)

    def art(self, width, is_in_header=False):
        c = self.c
        size = c.pick(900, 1800), c.pick(500, 1100)
        art = c.pick(
            b.picture(*size), b.shape(*size, fill="9DC3E6", line="000000", outline=c.pick("rect", "ellipse"))
        )
        # On a document of one page, LibreOffice 7.4 puts the text of a header's box outside the box.
        if not is_in_header and c.has("text boxes", 0.6):
            content = paragraph(self.text(4)) + paragraph(self.text(2), w("jc", val="right"))
            paint = {"fill": c.pick(None, "F2F2F2"), "line": c.pick(None, "000000")}
            art = b.shape(2800, 2200, content, **paint, anchor=c.pick("t", "ctr"), grows=c.random() < 0.3)
        across = c.pick(("column", 0), ("margin", "right"), ("page", 400), ("column", width - art[0]))
        down = c.pick(
            ("paragraph", 0), ("paragraph", 130), ("page", 500), *[("margin", "top")] * (not is_in_header)
        )
        wrap = (
            c.pick("Square", "TopAndBottom")
            if not self.has_obstacles and c.has("wrapping", 0.2 if is_in_header else 0.7)
            else "None"
        )
        if wrap != "None" and self.has_tables:
            across, down = ("column", 0), ("paragraph", 130)
        self.has_obstacles |= wrap != "None"
        return b.anchored(art, across, down, wrap, behind=wrap == "None" and c.random() < 0.5)

    def table(self, room, is_nested=False):
        c = self.c
        self.has_tables = True
        count = c.randint(1, 2 if is_nested else 4)
        width = room - c.pick(0, 0, 400, room // 3)
        edges = [0, *(width * at // count + c.randint(-200, 200) for at in range(1, count)), width]
        widths = [right - left for left, right in pairwise(edges)]
        rows = [self.row(widths, is_nested, c.maybe("repeated headings", 0.8, w("tblHeader")))]
        if count > 1 and c.has("merged rows", 0.25):
            rows += [self.row(widths, True, merge=w("vMerge", val=val)) for val in ("restart", None, None)]
        if not is_nested:
            texts = [[self.words(most) for most in (14, 1, 3, 1)] for _ in range(c.pick(0, 1, 3, 8, 25))]
            self.record[name := f"v{len(self.record)}"] = texts
            rows.append(b.loop(f"for x in {name}", self.row(widths, is_nested, is_repeated=True)))
        rows += [self.row(widths, is_nested) for _ in range(c.randint(0, 2))]
        stated = c.pick({"w": 0, "type": "auto"}, {"w": width, "type": "dxa"})
        margins = {
            "top": c.pick(0, 57),
            "left": c.pick(0, 70, 115),
            "bottom": c.pick(0, 57),
            "right": c.pick(70, 115),
        }
        return b.table(
            widths,
            rows,
            c.maybe("table styles", 0.8, w("tblStyle", val=c.pick("Ruled", "Banded"))),
            c.maybe("floating tables", 0.1 * (not is_nested), self.floating()),
            w("tblW", **{"w": c.pick(5000, 4500), "type": "pct"} if c.has("table percent", 0.5) else stated),
            c.maybe("table alignment", 0.4, w("jc", val=c.pick("center", "right"))),
            c.maybe("table indent", 0.4, w("tblInd", w=c.pick(-108, 108, 250), type="dxa")),
            c.maybe("table borders", 0.6, b.borders("tblBorders", sz=c.pick(2, 4, 8, 18))),
            c.maybe("fixed layout", 0.7, w("tblLayout", type="fixed")),
            c.maybe("table margins", 0.6, _margins("tblCellMar", margins)),
            w("tblLook", val=c.pick("04A0", "0420", "05E0", "0000")),
        )

    def floating(self):
        c = self.c
        down = c.pick({"vertAnchor": "text", "tblpY": c.pick(1, 200)}, {"vertAnchor": "page", "tblpY": 2500})
        across = c.pick(
            {}, {"horzAnchor": "margin"}, {"horzAnchor": "margin", "tblpXSpec": c.pick("center", "right")}
        )
        return w("tblpPr", leftFromText=180, rightFromText=180, **down, **across)

    def row(self, widths, is_nested, heading="", merge="", is_repeated=False):
        c = self.c
        spans = [1] * len(widths)
        if len(widths) > 1 and not merge and c.has("merged columns", 0.3):
            spans[:2] = [2]
        cells, at = [], 0
        for span in spans:
            width = sum(widths[at : at + span])
            keeps = c.maybe("kept rows", 0.1 * (not is_repeated), w("keepNext"))
            value = f"{{{{ x[{at}] }}}}" if is_repeated else None
            content = self.paragraph(width, 5, *[keeps] * bool(keeps), content=value)
            if c.has("several paragraphs", 0.2):
                content += self.paragraph(width, 12)
            if not (is_nested or heading) and width > 3000 and c.has("nested tables", 0.05):
                content += self.table(width - 230, True) + paragraph()
            lines = {"val": c.pick("single", "nil", "double", "dotted"), "sz": c.pick(4, 12)}
            properties = [
                *(w("tcW", w=width, type="dxa"), w("gridSpan", val=span) * (span > 1), merge * (at == 0)),
                c.maybe(
                    "cell borders",
                    0.3,
                    b.borders("tcBorders", c.pick("top", "bottom", "left right"), **lines),
                ),
                c.maybe("cell shading", 0.3, b.shading(c.pick("F2F2F2", "002060"))),
                c.maybe(
                    "cell margins",
                    0.3,
                    _margins("tcMar", {"top": 80, "left": 140, "bottom": 40, "right": 60}),
                ),
                c.maybe("cell alignment", 0.4, w("vAlign", val=c.pick("center", "bottom"))),
            ]
            cells.append(b.cell(paragraph() if merge == w("vMerge") and not at else content, *properties))
            at += span
        height = w("trHeight", val=c.pick(300, 454, 900))
        if not is_repeated and c.has("exact heights", 0.1):
            height = w("trHeight", val=1800, hRule="exact")
        return b.row(
            cells, c.maybe("whole rows", 0.6, w("cantSplit")), c.maybe("row heights", 0.5, height), heading
        )


def _margins(name, sides):
    return w(name, *(w(side, w=amount, type="dxa") for side, amount in sides.items()))
