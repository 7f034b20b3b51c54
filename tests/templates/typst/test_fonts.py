import datetime
import json
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest
import typst
from fontTools.ttLib import TTFont
from pdfs import text_of, write
from servers import program

from pressrun import Template

NOON = datetime.datetime(2027, 1, 2, 12, tzinfo=datetime.UTC)
RECORD = {"a": "Zoë Ångström pays £1,234.50 for the quick brown fox"}
BODY = '#let r = json("data.json")\n#set text(font: "{}")\n= Title\n#r.a _{{#r.a}}_'


def system_font(family):
    for font in typst.Fonts(include_embedded_fonts=False).fonts():
        if (font.family, font.style, font.weight, font.stretch) == (family, "normal", 400, 1):
            return Path(font.path)
    return pytest.skip(f"needs the font {family}")


def ours_and_bare(family):
    main = write("main.typ", BODY.format(family))
    write("data.json", json.dumps(RECORD))
    bare = typst.Compiler(main, font_paths=["fonts"]).compile(timestamp=NOON)
    return Template(main).render(RECORD, date=NOON.date()), bare


def pixels(pdf):
    # Poppler draws plain outlines, as a printer does. PDFium would apply the hints to the bare PDF.
    return subprocess.check_output([program("pdftoppm"), "-gray", "-r", "150", "-"], input=pdf)


@pytest.mark.parametrize("place", ["system", "fonts/"])
def test_a_hinted_font_makes_a_smaller_pdf_that_looks_the_same(place):
    font = system_font("Liberation Sans")
    if place == "fonts/":
        shutil.copytree(font.parent, "fonts", ignore=shutil.ignore_patterns("*Mono*", "*Serif*"))
    ours, bare = ours_and_bare("Liberation Sans")
    assert len(ours) < 0.75 * len(bare)
    assert pixels(ours) == pixels(bare)
    assert text_of(ours) == text_of(bare)
    assert ours.count(b"/StructElem") == bare.count(b"/StructElem") > 0


def test_a_font_without_hints_gives_the_bare_compilers_bytes():
    ours, bare = ours_and_bare("Libertinus Serif")
    assert ours == bare


def test_a_font_beside_the_template_wins_over_the_systems_of_that_name():
    with TTFont(system_font("Liberation Sans")) as font:
        for name in font["name"].names:
            if name.nameID == 6:  # The PostScript name, which only the PDF shows.
                name.string = "OwnEdition"
        Path("fonts").mkdir()
        font.save("fonts/own.ttf")
    assert b"OwnEdition" in ours_and_bare("Liberation Sans")[0]


def test_a_damaged_font_is_passed_over():
    whole = files("pressrun") / "examples/letter/fonts/NotoNaskhArabic-Regular.ttf"
    Path("fonts").mkdir()
    Path("fonts/cut.ttf").write_bytes(whole.read_bytes()[:5000])
    assert RECORD["a"] in text_of(ours_and_bare("Libertinus Serif")[0])
