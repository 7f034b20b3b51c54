"""What the compiled engine promises of each document, beyond its likeness to LibreOffice's."""

import io
from pathlib import Path

import pikepdf
import pytest
from pdfs import text_of

import pressrun
from pressrun.templates.word.seam import Unsupported
from templates.word.compiled import building as b
from templates.word.compiled.building import paragraph, run, w
from templates.word.compiled.engines import Engines, difference

LETTER = b.docx(
    paragraph("Dear {{ name }},"),
    b.table([4000], [b.loop("for item in items", b.row(["{{ item }}"]))]),
    paragraph(),
    b.section(b.reference("footer1")),
    footer1=paragraph("For {{ name }}"),
)


def test_a_document_holds_nothing_of_the_records_before_it(office):
    record, other = {"name": "Ann", "items": ["ink"]}, {"name": "Zoë Quixby", "items": ["Ωμέγα 7"] * 90}
    alone, engines = Engines(LETTER, office).compiled(record), Engines(LETTER, office)
    assert "Ωμέγα" in text_of(engines.compiled(other))
    assert engines.compiled(record) == alone
    assert set(text_of(alone).split()) == {"Dear", "Ann,", "ink", "For", "Ann"}


@pytest.mark.parametrize(
    ("block", "value", "reason"),
    [
        (paragraph("{{ x }}"), "☃", "a character that its font lacks"),
        (
            b.table([3000], [b.row(["{{ x }}"], w("trHeight", val=300, hRule="exact"))]),
            "word " * 30,
            "more text than a row of exact height shows",
        ),
        (
            paragraph(b.anchored(b.shape(2000, 600, paragraph("{{ x }}")))),
            "word " * 30,
            "than a text box shows",
        ),
        (paragraph(run("{{ x }}"), w("ind", right=-4000)), "word " * 30, "beyond the edge"),
    ],
    ids=["glyph", "row", "box", "margin"],
)
def test_a_record_that_would_not_be_seen_whole_is_not_set(office, block, value, reason):
    engines = Engines(b.docx(block, paragraph()), office)
    assert "fits" in text_of(engines.compiled({"x": "fits"}))
    with pytest.raises(Unsupported, match=reason):
        engines.compiled({"x": value})


def test_a_floating_placeholder_takes_each_records_picture():
    art = b.anchored(b.picture(3000, 3000), ("page", 400), ("page", "bottom"))
    art = art.replace('name="art"', 'name="art" descr="{{ n | qr }}"')
    Path("t.docx").write_bytes(b.docx(paragraph(art + run("Number {{ n }}"))))
    for engine in ("auto", "libreoffice"):
        result = pressrun.run(
            [{"n": "A1"}], template="t.docx", out=engine, name="a.pdf", workers=0, word={"engine": engine}
        )
        assert result.engines["compiled"] == (engine == "auto"), result.engine_reasons
    compiled, expected = (Path(engine, "a.pdf").read_bytes() for engine in ("auto", "libreoffice"))
    assert not difference(compiled, expected)
    with pikepdf.open(io.BytesIO(compiled)) as pdf:
        assert len(pdf.pages[0].Resources.XObject) == 1
