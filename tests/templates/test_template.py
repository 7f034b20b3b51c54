import datetime
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import pytest
import typst
from hypothesis import given
from hypothesis import strategies as st
from pdfs import svg, text_of, write

import pressrun
from pressrun import RenderError, Template, TemplateError
from pressrun.templates.typst import glyphs

READ = '#let r = json("data.json")\n'
# A private-use character of plane 16, which no font has.
NO_GLYPH = "\U0010fffd"


def template(body, head=READ):
    return Template(write("t/main.typ", head + body))


def identity():
    return Template("t/main.typ").identify("main.typ")


@pytest.mark.parametrize(
    "head",
    [
        READ,
        '\ufeff#let r = json("./data.json")\r\n',
        '#let r = json("/data.json")\n',
        "#let r = json(bytes(sys.inputs.data))\n",
        '#let r = json(bytes(sys.inputs.at("data")))\n',
        '#let r = if "data" in sys.inputs { json(bytes(sys.inputs.data)) } else { json("data.json") }\n',
        '#import "parts/read.typ": r\n',
    ],
)
def test_every_way_of_reading_the_record(head):
    sample = write("t/data.json", '{"a": "the sample"}')
    write("t/parts/read.typ", READ)
    warm = template("#r.a", head)
    for value in ("a rather long first value", "short", "other"):
        assert text_of(warm.render({"a": value})) == value
    assert sample.read_text() == '{"a": "the sample"}'


def test_the_line_that_reads_inputs_is_left_alone_in_raw_text():
    line = "#let r = json(bytes(sys.inputs.data))"
    assert text_of(template(f"```\n{line}\n```\n#r.a", f"{line}\n").render({"a": "x"})) == f"{line}\nx"


def test_data_is_never_markup():
    text = '#1 $5 [6-7) <b> {{x}} \\ *a* _b_ @c // d #read("main.typ")'
    assert text_of(template("#r.a").render({"a": text})) == text


def test_values_arrive_exactly():
    record = {"a": Decimal("5.10"), "b": datetime.date(2027, 1, 2), "c": 2**64 + 1, "d": 7}
    pdf = template("#r.a #r.b #r.c #(r.d + 1)").render(record)
    assert text_of(pdf) == "5.10 2027-01-02 18446744073709551617 8"


def test_the_same_record_gives_the_same_bytes_and_the_date_is_todays():
    first, second = template("#r.a #datetime.today().display()"), Template("t/main.typ")
    day = datetime.date(2031, 3, 4)
    first.render({"a": "warm"})
    assert first.render({"a": 1}, date=day) == second.render({"a": 1}, date=day)
    assert text_of(first.render({"a": 1}, date=day)) == "1 2031-03-04"
    assert "1970" not in text_of(first.render({"a": 1}))


def test_threads_may_share_a_template():
    warm = template("#r.a")
    with ThreadPoolExecutor(4) as threads:
        pdfs = list(threads.map(lambda number: warm.render({"a": number}), range(40)))
    assert [text_of(pdf) for pdf in pdfs] == [str(number) for number in range(40)]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("#r.total", 'missing field "total" (main.typ:2)'),
        ('#image("logo.png")', "file not found (main.typ:2)\nlogo.png"),
        ('#let s = state("s", 0)\n#context s.update(s.final() + 1)\n#context s.get()', "did not converge"),
    ],
)
def test_a_failure_names_its_cause_and_no_temporary_path(body, cause):
    with pytest.raises(RenderError) as failure:
        template(body).render({})
    assert cause in str(failure.value)
    assert "pressrun-scratch" not in str(failure.value)


@pytest.mark.parametrize(
    "body",
    [
        "#r.a",
        "#set page(footer: r.a)\ntext",
        "one #pagebreak() two #pagebreak() #r.a",
        "#rotate(20deg, box(clip: true, text(fill: red.transparentize(50%), r.a)))",
        "#text(fill: gradient.linear(red, blue), stroke: 1pt, r.a)",
        "#rect(width: 9cm, height: 9cm, fill: tiling(size: (2cm, 2cm), r.a))",
        "$x + #r.a$",
        "#range(0xa1, 0x170).filter(c => c != 0xad).map(str.from-unicode).join([ ])#r.a",
        """#image(bytes("<svg xmlns='http://www.w3.org/2000/svg' width='90' height='30'><g opacity='0.5'>"
           + "<text y='20' font-family='Libertinus Serif'>x" + r.a + "</text>"
           + "<rect width='5' height='5'/></g></svg>"))""",
    ],
)
def test_a_character_that_no_font_has_is_named_wherever_it_stands(body):
    warm = template(body)
    assert warm.render({"a": "Zoë\u00ad\u200b Жук"}).startswith(b"%PDF")
    with pytest.raises(RenderError, match=r"missing glyph(?s:.*)U\+10FFFD"):
        warm.render({"a": f"a{NO_GLYPH}"})


def test_a_false_alarm_about_glyphs_costs_no_document(monkeypatch):
    monkeypatch.setattr(glyphs, "may_show_boxes", lambda pdf: True)
    assert text_of(template("#set document(date: none)\n#r.a").render({"a": "fine"})) == "fine"


@pytest.fixture(scope="module")
def bare_compiler(tmp_path_factory):
    main = write(tmp_path_factory.mktemp("bare") / "main.typ", "#sys.inputs.text")
    return typst.Compiler(main, ignore_system_fonts=True)


@given(
    st.text(st.characters(max_codepoint=0x24F, categories=["L", "N"]), max_size=400),
    st.characters(codec="utf-8"),
)
def test_the_quick_glyph_check_misses_nothing_that_pdf_a_finds(bare_compiler, text, odd):
    pdf = bare_compiler.compile(sys_inputs={"text": text + odd})
    try:
        bare_compiler.compile(pdf_standards="a-3b", timestamp=0)
    except typst.TypstError as error:
        assert glyphs.may_show_boxes(pdf) or "could not be displayed" not in error.diagnostic
    else:
        assert len(text) > 200 or not glyphs.may_show_boxes(pdf)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (f"{READ}#r.a\n#let x = (1,", r"syntax error: unclosed delimiter \(main.typ:3\)"),
        (f'{READ}#include "broken.typ"', r"syntax error: .*\(broken.typ:1\)"),
        (f'#import "absent.typ": *\n{READ}', "needs absent.typ"),
        ("Dear customer", "never reads its record"),
        ('// json("data.json")\n/* sys.inputs.data */ #sys.inputs.at("lang", default: "en")', "never reads"),
    ],
)
def test_a_template_that_can_work_for_no_record_is_refused(source, reason):
    write("t/broken.typ", "#(")
    with pytest.raises(TemplateError, match=reason):
        template(source, head="")


def test_identity_is_the_files_reached_and_the_fonts():
    write("t/parts/head.typ", '#let logo = "../logo.svg"\n#image(logo)')
    write("t/logo.svg", svg("red"))
    template('A 12" ruler, https://example.com #include "parts/head.typ" // "notes.txt"')
    seen = [identity()]
    for unrelated in ("data.json", "notes.txt", "in.jsonl", "out/a.pdf", "assets/a.svg", "fonts/README.txt"):
        write(f"t/{unrelated}", "{}")
        assert identity() == seen[0]
    for part, text in [("logo.svg", svg("blue")), ("parts/head.typ", "new"), ("fonts/a/b.ttf", "font")]:
        write(f"t/{part}", text)
        assert identity() not in seen
        seen.append(identity())


def test_later_edits_do_not_reach_a_snapshot():
    write("t/part.typ", "old")
    warm = template('#include "part.typ"')
    shutil.rmtree("t")
    assert text_of(warm.render({})) == "old"


def test_fonts_beside_the_template_are_used(caplog):
    fonts = [
        font for font in typst.Fonts(include_embedded_fonts=False).fonts() if font.family == "DejaVu Serif"
    ]
    if not fonts:
        pytest.skip("needs the font DejaVu Serif")
    Path("t/fonts").mkdir(parents=True)
    renamed = Path(fonts[0].path).read_bytes()
    for encoding in ("ascii", "utf-16-be"):
        renamed = renamed.replace("DejaVu".encode(encoding), "Beside".encode(encoding))
    Path("t/fonts/own.ttf").write_bytes(renamed)
    warm = template('#set text(font: ("Absent Sans", "Beside Serif"))\n#r.a')
    pressrun.run([{"a": "x"}, {"a": "y"}], template=warm, out="out", name="{a}.pdf")
    assert b"BesideSerif" in Path("out/x.pdf").read_bytes()
    assert caplog.text.count("unknown font family: absent sans") == 1


@pytest.mark.parametrize(
    "path", ["out/other.txt", "/out/other.txt", "assets/../out/other.txt", "assets/link.txt", "../secret.txt"]
)
def test_a_record_can_read_nothing_but_assets(path):
    write("secret.txt", "secret")
    write("t/assets/note.txt", "a note")
    Path("t/assets/link.txt").symlink_to(write("t/out/other.txt", "secret").absolute())
    warm = template("#read(r.path)")
    assert text_of(warm.render({"path": "assets/note.txt"})) == "a note"
    with pytest.raises(RenderError):
        warm.render({"path": path})


@pytest.mark.parametrize("workers", [0, 1])
def test_an_asset_counts_towards_the_jobs_that_chose_it_only(workers):
    template('#for id in r.photos { image("assets/photo-" + str(id) + ".svg") }')
    records = [{"n": "a", "photos": [1]}, {"n": "b", "photos": [2]}, {"n": "c", "photos": [1, 3, 4, 5, 6]}]

    def run(**options):
        return pressrun.run(
            records, template="t/main.typ", out="out", name="{n}.pdf", workers=workers, **options
        )

    for number in range(1, 7):
        write(f"t/assets/photo-{number}.svg", svg("red"))
    assert run().commit_receipts == 3
    write("t/assets/photo-7.svg", svg("red"))
    assert run().skipped_by_idempotency == 3
    write("t/assets/photo-1.svg", svg("blue"))
    assert [(letter.job_id, "asset" in letter.cause) for letter in run().failures()] == [
        ("a.pdf", True),
        ("c.pdf", True),
    ]
    assert run(overwrite=True).commit_receipts == 2
    assert [receipt.idempotent_reuse for receipt in run(state="new-state").receipts()] == [True] * 3
    write("t/assets/photo-2.svg", "no longer an image")
    assert [letter.error_code for letter in run(overwrite=True).failures()] == ["SPEC-RENDER-422"]


def test_the_example_invoice_adds_up_exactly():
    example = files("pressrun") / "examples" / "invoice"
    record = json.loads((example / "data.json").read_text(encoding="utf-8"))
    prices = [(3, "0.335"), (1000, 1234.5), (1, "-20")]
    record["items"] = [
        {"description": "Paper", "quantity": count, "unit_price": price} for count, price in prices
    ]
    text = text_of(Template(example / "invoice.typ").render(record))
    for amount in (
        "£0.335 £1.01",
        "£1,234.50 £1,234,500.00",
        "-£20.00",
        "£1,234,481.01",
        "£1,481,377.21",
    ):
        assert amount in text
