"""Which engine sets a document, and the comparison that comes before the first."""

import datetime
import logging
import shutil
from pathlib import Path

import pikepdf
import pytest
from command import pressrun, summary
from finishing import typeset
from fontTools.ttLib import TTFont
from pdfs import text_of, write
from word_files import PAGE, STYLES, docx, field, paragraph, run, table, text_box

import pressrun as library
from pressrun.pdf import font_catalogue
from pressrun.templates.word import installation, office
from pressrun.templates.word.comparison import difference
from pressrun.templates.word.compiled.engine import CompiledEngine

ROWS = table(["{%tr for item in items %}"], ["{{ item.name }}"], ["{%tr endfor %}"])


def deliver(records, out="out", **options):
    return library.run(records, template="t.docx", out=out, name="{n}.pdf", workers=0, **options)


def save_house_font(folder):
    with TTFont(Path(font_catalogue.__file__).with_name("fallback") / "LiberationSans-Regular.ttf") as font:
        for name in font["name"].names:
            name.string = "Housefont" if name.nameID in (1, 4, 6, 16) else name.string
        folder.mkdir(parents=True)
        font.save(folder / "house.ttf")


@pytest.fixture
def conversions(monkeypatch):
    """The PDFs that LibreOffice makes in this process."""
    made, convert = [], office.Office.convert
    monkeypatch.setattr(office.Office, "convert", lambda *given: made.append(convert(*given)) or made[-1])
    return made


def test_a_template_is_compared_once_and_again_for_each_new_branch(conversions):
    docx("Number {{ n }}", ROWS, "{%p if n == 3 %}", "Late", "{%p endif %}", "End")
    records = [{"n": n, "items": [{"name": "blue ink"}, {"name": "private"}]} for n in range(1, 5)]
    assert deliver(records[:2]).engines == {"compiled": 2, "libreoffice": 0}
    assert [text_of(pdf).count("ink") for pdf in conversions] == [1, 1, 35, 3]
    conversions.clear()
    assert deliver(records[:2], out="again").engines["compiled"] == 2 and not conversions
    assert deliver(records).engines["compiled"] == 2
    assert ["Late" in text_of(pdf) for pdf in conversions] == [True]


def test_the_first_record_to_reach_a_second_page_is_compared(conversions):
    docx("Note {{ text }}")
    assert deliver([{"n": n, "text": "line\n" * n} for n in (1, 2, 80, 90)]).engines["compiled"] == 4
    assert [text_of(pdf).count("line") for pdf in conversions] == [1, 80]


def test_a_template_that_the_engines_set_differently_goes_to_libreoffice(monkeypatch, conversions):
    docx("Differs {{ n }}", ROWS, "End")
    records = [{"n": 1, "items": [{"name": "ink"}]}]
    render, seen = CompiledEngine.render, []

    def wrong_when_long(engine, parts):
        seen.append(parts)
        pdf, first = render(engine, parts), seen[0]
        return render(engine, first) if text_of(pdf).count("ink") > 20 else pdf

    monkeypatch.setattr(CompiledEngine, "render", wrong_when_long)
    result = deliver(records)
    assert result.engines == {"compiled": 0, "libreoffice": 1}
    assert "the number of pages differs" in str(result.engine_reasons)
    conversions.clear()
    assert deliver(records, out="again").engine_reasons == result.engine_reasons and len(conversions) == 1


def test_a_record_goes_to_libreoffice_alone_and_the_engine_is_no_part_of_its_origin():
    docx("Name {{ name }}")
    records = [{"n": 1, "name": "Ann"}, {"n": 2, "name": "שלום Ann"}, {"n": 3, "name": "Lee"}]
    result = deliver(records)
    assert (result.ok, result.engines) == (True, {"compiled": 2, "libreoffice": 1})
    assert deliver(records, word={"engine": "libreoffice"}).skipped_by_idempotency == 3


def test_check_and_the_summary_say_what_to_change():
    docx("{{ n }}", page=PAGE + '<w:cols w:num="2" w:space="720"/>')
    write("in.csv", "n\n1\n")
    words = ["in.csv", "--template", "t.docx", "--out", "out", "--name", "{n}.pdf"]
    for command in ("check", "run"):
        said = pressrun(command, *words).stdout
        assert "Word template: LibreOffice set 1." in said and "columns" in said
    assert "columns" in pressrun("preview", *words[:3]).stderr


def test_no_time_limit_counts_the_comparison_and_a_hanging_record_fails_alone():
    docx("{% for a in range(n) %}{% for b in range(n) %}{% endfor %}{% endfor %}Number {{ n }}")
    write("in.jsonl", '{"n": 100000}\n{"n": 1}\n')
    slow = write("bin/soffice", f'#!/bin/sh\nsleep 3\nexec {shutil.which("soffice")} "$@"\n')
    Path(slow).chmod(0o755)
    words = ["run", "in.jsonl", "--template", "t.docx", "--out", "out", "--name", "{n}.pdf", "--timeout", "2"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path("bin").absolute()), prepend=":")
        result = summary(*words, code=1)
    assert (result["engines"]["compiled"], result["dead_lettered"]) == (1, 1)


def test_a_missing_font_gets_a_stand_in_and_is_named_once_with_no_cache_to_write_to(caplog, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("a file", "")))
    docx(paragraph(run("{{ n }}", '<w:rFonts w:ascii="Nonesuch Sans" w:hAnsi="Nonesuch Sans"/>')))
    with caplog.at_level(logging.WARNING):
        assert deliver([{"n": 1}, {"n": 2}]).engines["compiled"] == 2
    [warning] = caplog.messages
    assert "Nonesuch Sans is not installed, so Liberation Sans stands in" in warning


def test_a_user_with_no_home_gets_no_cache_in_the_working_folder(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "~nobody-of-that-name")
    docx("{{ n }}")
    assert deliver([{"n": 1}]).engines["compiled"] == 1 and not list(Path().glob("~*/pressrun"))


def test_a_template_is_compared_anew_when_it_or_libreoffice_changes(conversions, monkeypatch):
    for out, word in enumerate(("Old", "New", "New")):
        if out == 2:
            monkeypatch.setattr(installation, "version", lambda: "newer")
        else:
            docx(word + " {{ n }}")
        conversions.clear()
        deliver([{"n": 1}], out=str(out))
        assert word in text_of(f"{out}/1.pdf") and word in text_of(conversions[0])


@pytest.mark.parametrize("engine", ["auto", "libreoffice"])
def test_both_engines_take_a_font_from_the_fonts_folder(engine):
    save_house_font(Path("fonts"))
    docx("{{ n }}", styles=STYLES.replace("Liberation Sans", "Housefont"))
    assert deliver([{"n": 1}], word={"engine": engine}).engines["libreoffice"] == (engine != "auto")
    with pikepdf.open("out/1.pdf") as pdf:
        assert all("Housefont" in str(each.BaseFont) for each in pdf.pages[0].Resources.Font.values())


def test_a_font_that_is_installed_later_takes_the_place_of_its_stand_in(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    path = docx("{{ n }}", styles=STYLES.replace("Liberation Sans", "Housefont"))
    for _ in range(2):
        assert list(library.Template(path).snapshot("").details["stand_ins"]) == ["Housefont"]
    save_house_font(Path(".fonts"))
    assert not library.Template(path).snapshot("").details["stand_ins"]


def test_a_font_that_libreoffice_brings_needs_no_stand_in(monkeypatch):
    program = Path(write("Office/MacOS/soffice", ""))
    program.chmod(0o755)
    save_house_font(Path("Office/Resources/fonts"))
    monkeypatch.setenv("PATH", str(program.parent.absolute()))
    path = docx("{{ n }}", styles=STYLES.replace("Liberation Sans", "Housefont"))
    assert not library.Template(path).snapshot("").details["stand_ins"]


@pytest.mark.parametrize(
    "block",
    [
        paragraph(text_box(paragraph("{{ text }}"))),
        table(["{{ text }}"], row_properties='<w:trHeight w:val="400" w:hRule="exact"/>'),
        paragraph("{{ text }}", properties='<w:ind w:right="-6000"/>'),
    ],
    ids=["box", "row", "page"],
)
def test_text_that_cannot_be_seen_fails_its_record_whichever_engine_is_chosen(block):
    docx(block, "End")
    long = " ".join(f"word{number}" for number in range(60))
    [letter] = deliver([{"n": 1, "text": "short"}, {"n": 2, "text": long}]).failures()
    assert letter.source_offset == 2 and "unseen content" in letter.error_message


def test_the_date_counts_towards_the_origin_only_where_it_is_printed():
    assert not library.Template(docx("{{ n }}")).identify("").reads_date
    dated = library.Template(docx("{{ n }}", paragraph(field(r'DATE \@ "yyyy"'))))
    assert dated.identify("").reads_date
    assert "1999" in text_of(dated.render({"n": 1}, date=datetime.date(1999, 1, 1)))
    dated.close()


@pytest.mark.parametrize(
    ("other", "found"),
    [
        ("#h(1.5pt)Hello", None),
        ("#h(2.5pt)Hello", "text on page 1 lies elsewhere"),
        ("Hello 1", "text on page 1 lies elsewhere"),
        ("Hello-", "text on page 1 lies elsewhere"),
        ("#text(red)[Hello]", "text on page 1 looks different"),
        ("Hell#emph[o]", "text on page 1 looks different"),
        ("Hello #rect(width: 3cm, fill: luma(242))", "lines, fills or pictures on page 1 differ"),
        ("Hello #pagebreak()", "the number of pages differs"),
        ("Hello #line(length: 100%)", "lines, fills or pictures on page 1 differ"),
    ],
)
def test_the_comparison_finds_a_difference(other, found):
    assert (
        difference(typeset("Hello"), typeset(other)) == difference(typeset(other), typeset("Hello")) == found
    )
