"""Single rules of layout, each on the smallest document that shows it. LibreOffice gives the right value."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from pdfs import text_of

import pressrun
from pressrun.templates.word.seam import Unsupported
from templates.word.compiled import building as b
from templates.word.compiled.building import cell, paragraph, row, run, w
from templates.word.compiled.engines import Engines, difference

TEXT = "The quarterly maintenance fee is due with the delivery of each office subscription. "
DARK = b.shading("1F1F3F")
RULED = b.borders("tblBorders", sz=8)
BODY_HEIGHT = 16838 - 2 * 1134
NUMBERING = w(
    "abstractNum",
    w("lvl", w("start", val=1), w("numFmt", val="lowerLetter"), w("lvlText", val="(%1)"), ilvl=0),
    abstractNumId=0,
) + w("num", w("abstractNumId", val=0), numId=1)
ITEM = w("numPr", w("ilvl", val=0), w("numId", val=1))


def leaving(room):
    """A paragraph that fills the first page but for so many twips."""
    return paragraph("top", w("spacing", after=BODY_HEIGHT - room - 300, line=300, lineRule="exact"))


def merged(top="", below="", count=3, text="Both"):
    first = row([cell(text, w("vMerge", val="restart"), top), "one"])
    return b.table([3000, 3000], [first, *[row([cell("", w("vMerge"), below), "more"])] * (count - 1)], RULED)


def box(text, **named):
    return b.anchored(b.shape(2800, 1500, paragraph(text), fill="F2F2F2", line="000000"), **named)


def with_inner_table(*rows):
    return b.table(
        [6000],
        [
            row(
                [
                    paragraph("above")
                    + b.table([4000], rows, w("tblW", w=4000, type="dxa"), RULED)
                    + paragraph()
                ]
            )
        ],
    )


ALIKE = {
    "shading fills the gap to a paragraph of other indents": (
        paragraph("a", DARK, w("spacing", after=400), w("ind", right=500)) + paragraph("b", DARK)
    ),
    "a hard space in slanted text is wider": paragraph(run("5\xa0kg " * 6, w("i"), w("sz", val=48))),
    "a label is highlighted like its first letter": paragraph(run(TEXT, w("highlight", val="black")), ITEM),
    "a picture heightens its line by its own height": paragraph(
        run(TEXT) + b.inline(b.picture(900, 600)) + run(TEXT), w("spacing", line=480, lineRule="auto")
    ),
    "an aligned box keeps its distance from the margin": paragraph(
        box("{{ x }}", across=("margin", "right"), wrap="Square") + run(TEXT * 3)
    ),
    "the earlier of two boxes lies in front": (
        paragraph(b.anchored(b.shape(2000, 2000, fill="000000"))) + paragraph(box("{{ x }}"))
    ),
    "line spacing may lie beside a box": paragraph(
        box("{{ x }}", wrap="TopAndBottom") + run(TEXT), w("spacing", line=600, lineRule="atLeast")
    ),
    "an empty value gives a cell the spacing of its mark": b.table(
        [3000],
        [
            row([paragraph("{{ none }}", w("spacing", line=480, lineRule="auto"), w("rPr", w("sz", val=8)))]),
            row(["b"]),
        ],
    ),
    "a merged cell ends in the border of its last part": merged(
        b.borders("tcBorders", "bottom", "double", 18)
    ),
    "a merged cell has the sides of its first part": merged(
        below=b.borders("tcBorders", "left right", sz=24)
    ),
    "a thin line wins over thick dots": b.table(
        [6000], [row([cell("a", b.borders("tcBorders", "bottom", "dotted", 48))]), row(["b"])], RULED
    ),
    "a table of only header rows moves whole": leaving(600)
    + b.table([3000], [row(["a"], w("tblHeader"))] * 3),
    "many header rows are not repeated": leaving(600) + b.table([3000], [row(["a"], w("tblHeader"))] * 11),
    "spaces that end a paragraph are not highlighted": paragraph(run("a      ", w("highlight", val="black"))),
    "the last row grows for a merged cell": merged(text=TEXT * 2),
    "merged rows break between pages": leaving(700) + merged(count=5),
    "an inner table breaks between its rows": leaving(1000) + with_inner_table(*[row(["inner"])] * 5),
    "a justified line that ends a page and its text is not stretched": leaving(400)
    + b.table([6000], [row([paragraph(run("two words\n"), w("jc", val="both"))])]),
    "a page break at the start of a section leaves a page": (
        paragraph("a", b.section()) + paragraph(run(w("br", type="page")) + run("b"))
    ),
}

REFUSED = {
    "spaced letters in a list": paragraph(run(TEXT, w("spacing", val=60)), ITEM),
    "merged rows whose text does not fit": leaving(700) + merged(count=5, text=TEXT * 2),
    "a row of an inner table": leaving(1000) + with_inner_table(row([TEXT * 4])),
    "a row that only just breaks": leaving(350)
    + b.table([3000], [row([paragraph("a", w("spacing", after=200))], w("trHeight", val=300))]),
    "a tab stop at or beyond the margin": paragraph(
        run("\tPage ") + b.field("PAGE"), w("tabs", w("tab", val="right", pos=9900))
    ),
}


def engines(body, office):
    return Engines(b.docx(body, paragraph("end"), numbering=NUMBERING), office)


@pytest.mark.parametrize("rule", ALIKE)
def test_the_engines_agree(office, rule):
    both, record = engines(ALIKE[rule], office), {"x": "in the box", "none": ""}
    assert difference(both.compiled(record), both.libreoffice(record)) is None


@pytest.mark.parametrize("reason", REFUSED)
def test_what_is_not_certain_goes_to_libreoffice(office, reason):
    with pytest.raises(Unsupported, match=reason):
        engines(REFUSED[reason], office).compiled({})


@pytest.mark.parametrize("columns", [1, 2])
def test_no_page_break_loses_the_text_of_a_merged_cell(office, columns):
    beside, compiled = ["beside"] * (columns - 1), 0
    rows = [
        row([cell(text, w("vMerge", val=val)), *beside], w("cantSplit"))
        for text, val in (("Both", "restart"), ("", None))
    ]
    for room in range(0, 900, 50):
        with suppress(Unsupported):
            pdf = engines(
                leaving(room) + b.table([3000] * columns, [row(["a"] * columns), *rows]), office
            ).compiled({})
            assert text_of(pdf).count("Both") == 1, room
            compiled += 1
    assert compiled >= 9


def test_the_shipped_invoice_is_compiled_wherever_its_pages_end(office):
    folder = Path(pressrun.__file__).parent / "examples/invoice-word"
    record = json.loads(next(folder.glob("*.jsonl")).read_text().splitlines()[0])
    both = Engines((folder / "invoice.docx").read_bytes(), office)
    for count in range(1, 80):
        items = [record["items"][0] | {"description": TEXT[: 20 + at * 7 % 65]} for at in range(count)]
        assert both.compiled(record | {"items": items}).startswith(b"%PDF")
