"""The choices of a generated document, and its styles, lists and settings."""

import random

from templates.word.compiled.building import borders, defaults, font, mode, shading, style, w

FAMILIES = ("Carlito", "Caladea", "Liberation Sans", "Liberation Serif", "Liberation Mono")
_BULLETS = (("\uf0b7", "Symbol"), ("o", "Liberation Mono"), ("\uf0a7", "Wingdings"), ("-", "Carlito"))


class Choices(random.Random):
    """A document has only some of the features, so that one which is rare in all is common in some."""

    def __init__(self, seed, without=()):
        super().__init__(seed)
        self._seed, self._without = seed, without
        self._share = self.choice((0.25, 0.4, 0.6))
        self.used = set()

    def has(self, feature, chance=1.0):
        is_chosen = self.random() < chance
        if is_chosen and self.allows(feature):
            self.used.add(feature)
            return True
        return False

    def allows(self, feature):
        return (
            feature not in self._without and random.Random(f"{self._seed} {feature}").random() < self._share
        )

    def maybe(self, feature, chance, xml):
        return xml if self.has(feature, chance) else ""

    def pick(self, *values):
        return self.choice(values)


def spacing(c, may_be_automatic=False):
    line, may_be_tight = {}, not c.allows("inline pictures")  # Tight lines would cut those off.
    if c.has("line percent", 0.5):
        line = {
            "line": c.pick(240, 259, 276, 278, 288, 360, 480, *[216] * may_be_tight),
            "lineRule": "auto",
        }
    elif c.has("line fixed", 0.3):
        line = {"line": c.pick(260, 280, 320, 400), "lineRule": c.pick("atLeast", *["exact"] * may_be_tight)}
    if c.has("spacing", 0.7):
        line |= {"before": c.pick(None, 0, 40, 120, 240), "after": c.pick(None, 0, 60, 160, 200)}
    if may_be_automatic and c.has("web spacing", 0.3):
        line |= {"before": 100, "after": 100, "beforeAutospacing": 1, "afterAutospacing": 1}
    return w("spacing", **line) if line else ""


def styles(c):
    themed = w("rFonts", asciiTheme="minorHAnsi", hAnsiTheme="minorHAnsi")
    runs = (themed if c.has("theme") else font(c.choice(FAMILIES[:4]))) + c.maybe(
        "kerning", 1, w("kern", val=2)
    )
    based = w("basedOn", val="Normal")
    heading = w("rFonts", asciiTheme="majorHAnsi", hAnsiTheme="majorHAnsi") + w("b") + w("sz", val=28)
    margins = w("tblCellMar", *(w(side, w=108, type="dxa") for side in ("left", "right")))
    plain, single = w("basedOn", val="Plain"), w("pPr", w("spacing", after=0, line=240, lineRule="auto"))

    def part(kind, *cells, runs=""):
        return w("tblStylePr", w("rPr", runs), w("tcPr", *cells), type=kind)

    banded = [
        w(
            "tblPr",
            w("tblStyleRowBandSize", val=1),
            borders("tblBorders", "top bottom insideH", color="4472C4"),
        ),
        part(
            "firstRow",
            borders("tcBorders", "bottom", sz=12),
            shading("203864"),
            runs=w("b") + w("color", val="FFFFFF"),
        ),
        part("lastRow", borders("tcBorders", "top", val="double"), runs=w("b")),
        part("firstCol", runs=w("b")),
        part("lastCol", runs=w("i")),
        part("band1Vert", shading("E2EFD9")),
        part("band1Horz", shading("D9E2F3")),
    ]
    normal = w("pPr", c.maybe("normal style", 0.5, spacing(c))) + w(
        "rPr", c.maybe("normal style", 0.5, w("sz", val=20))
    )
    return "".join(
        [
            defaults(runs + w("sz", val=c.pick(20, 21, 22, 24)), spacing(c)),
            style("paragraph", "Normal", normal, default=1),
            style(
                "paragraph",
                "Head",
                based,
                w("pPr", w("keepNext"), w("keepLines"), spacing(c)),
                w("rPr", heading),
            ),
            style("paragraph", "Aside", based, w("pPr", spacing(c), w("ind", left=360)), w("rPr", w("i"))),
            style("paragraph", "Item", based, w("pPr", w("ind", left=720), w("contextualSpacing"))),
            style("paragraph", "Clause", based, w("pPr", w("numPr", w("numId", val=2)))),
            style("character", "Loud", w("rPr", w("b"), w("color", val="C00000", themeColor="accent2"))),
            style("table", "Plain", w("tblPr", w("tblInd", w=0, type="dxa"), margins), default=1),
            style("table", "Ruled", plain, single, w("tblPr", borders("tblBorders"))),
            style("table", "Banded", plain, single, *banded),
        ]
    )


def numbering(c):
    """List 1 has bullets. Lists 2 and 3 have the same numbers, and 3 begins anew."""

    def level(depth, kind, text, runs=""):
        left = c.pick(360, 720) + 360 * depth
        tab = c.maybe("list tabs", 0.5, w("tabs", w("tab", val="num", pos=left)))
        return w(
            "lvl",
            *(w("start", val=c.pick(1, 1, 8)), w("numFmt", val=kind)),
            c.maybe("list suffix", 0.3, w("suff", val=c.pick("space", "nothing"))),
            *(w("lvlText", val=text), w("lvlJc", val="right" if kind == "lowerRoman" else "left")),
            *(w("pPr", tab, w("ind", left=left, hanging=c.pick(360, 360, 284))), w("rPr", runs)),
            ilvl=depth,
        )

    bullets = [
        level(depth, "bullet", sign, font(family))
        for depth, (sign, family) in enumerate(c.sample(_BULLETS, 3))
    ]
    numbers = [
        level(0, c.pick("decimal", "upperLetter", "upperRoman"), "%1.", c.pick("", w("b"))),
        level(1, *c.pick(("decimal", "%1.%2"), ("lowerLetter", "(%2)"))),
        level(2, "lowerRoman", "%3."),
    ]
    anew = w("lvlOverride", w("startOverride", val=1), ilvl=0)
    return "".join(
        [w("abstractNum", *levels, abstractNumId=at) for at, levels in enumerate((bullets, numbers))]
        + [w("num", w("abstractNumId", val=min(at, 1)), anew * (at == 2), numId=at + 1) for at in range(3)]
    )


def settings(c):
    flags = [
        c.maybe("old flags", 0.4, w(name))
        for name in ("doNotExpandShiftReturn", "doNotUseHTMLParagraphAutoSpacing")
    ]
    version = c.pick(None, 12, 14) if c.has("old mode") else 15
    interval = w("defaultTabStop", val=c.pick(708, 720, 567))
    return (
        w("displayBackgroundShape")
        + interval
        + c.maybe("even pages", 0.5, w("evenAndOddHeaders"))
        + mode(version, *flags)
    )
