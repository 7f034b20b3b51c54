import json
import re
import shutil
import tomllib
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import pytest
import typst
from finishing import verapdf
from pdfs import text_of, write

import pressrun
from pressrun import RenderError, Template, TemplateError
from pressrun.model.errors import FinishError
from pressrun.templates.kinds import TemplateSettings
from pressrun.templates.typst import library

EXAMPLES = Path(str(files("pressrun") / "examples"))
NAMES = ["invoice", "statement", "letter"]


def sample(name):
    return json.loads((EXAMPLES / name / "data.json").read_text(encoding="utf-8"))


def lines_of(path):
    return [json.loads(line) for line in (EXAMPLES / path).read_text(encoding="utf-8").splitlines()]


def long_statement(rows):
    record = sample("statement")
    record["items"] = [
        record["items"][0]
        | {"amount": f"{(-1) ** row * row * 7}.05", "description": "Long words " * (row % 7)}
        for row in range(rows)
    ]
    return record


@pytest.mark.parametrize(("name", "documents"), [("invoice", 24), ("statement", 3), ("letter", 5)])
def test_an_example_runs_from_its_settings(name, documents):
    shutil.copytree(EXAMPLES / name, ".", dirs_exist_ok=True)
    settings = tomllib.loads(Path("pressrun.toml").read_text())
    result = pressrun.run(settings.pop("source"), workers=0, **settings)
    assert result.ok
    assert len(list(Path("out").glob("*.pdf"))) == documents


@pytest.mark.parametrize("name", NAMES)
def test_an_editor_can_preview_an_example(name):
    shutil.copytree(EXAMPLES / name, ".", dirs_exist_ok=True)
    Path(library.FILE_NAME).write_bytes(library.for_editors())
    pdf, warnings = typst.compile_with_warnings(f"{name}.typ", font_paths=["fonts"], ignore_system_fonts=True)
    assert "2027-01-" in text_of(pdf)
    assert not warnings


@pytest.mark.parametrize("rows", [1, 19, 20, 21, 22, 150])
def test_the_statement_carries_its_balance_over_every_page(rows):
    record = long_statement(rows)
    text = text_of(Template(EXAMPLES / "statement/statement.typ").render(record)).replace(",", "")
    balance, titles, amounts = Decimal(record["opening_balance"]), [], iter(record["items"])
    for title, shown in re.findall(r"^(Balance \w+ forward|\w+ balance)?.*?(-?\d+\.\d\d)$", text, re.M)[4:]:
        if title:
            titles.append(title)
        else:
            balance += Decimal(next(amounts)["amount"])
        assert Decimal(shown) == balance
    turns = ["Balance carried forward", "Balance brought forward"] * (text.count("Page ") - 1)
    assert titles == ["Opening balance", *turns, "Closing balance"]
    assert next(amounts, None) is None


def test_the_letter_needs_no_font_of_the_system(monkeypatch):
    fonts = typst.Fonts
    monkeypatch.setattr(typst, "Fonts", lambda **options: fonts(**options | {"include_system_fonts": False}))
    warm = Template(EXAMPLES / "letter/letter.typ")
    *_, arabic, hindi = [warm.render(record) for record in lines_of("letter/customers.jsonl")]
    assert b"NotoNaskhArabic" in arabic
    assert "₹1,24,500.00" in text_of(hindi)


@pytest.mark.parametrize("standard", ["a-2b", "a-3b", "ua-1"])
def test_the_examples_meet_each_standard(standard):
    records = {
        "invoice": [max(lines_of("invoice/invoices.jsonl"), key=lambda record: len(record["items"]))],
        "statement": [long_statement(60)],
        "letter": lines_of("letter/customers.jsonl"),
    }
    for name in NAMES:
        warm = Template(EXAMPLES / name / f"{name}.typ", TemplateSettings(standard=standard))
        for index, record in enumerate(records[name]):
            Path(f"{name}{index}.pdf").write_bytes(warm.render(record))
    profile = {"a-2b": "PDF/A-2b", "a-3b": "PDF/A-3b", "ua-1": "PDF/UA-1"}[standard]
    assert list(verapdf(Path().glob("*.pdf")).values()) == [{profile: []}] * 7


@pytest.mark.parametrize(
    ("standard", "body", "kind", "cause"),
    [
        ("ua-1", "#r.a", FinishError, "missing document title"),
        ("ua-1", '#set document(title: "T")\n$x$ #r.a', FinishError, r"missing alt text \(main.typ:3\)"),
        ("a-2b", '#pdf.attach("a.txt", bytes(r.a))', FinishError, "PDF/A-2b"),
        ("a-3b", r"#r.a \u{10fffd}", RenderError, "^missing glyph"),
        ("ua-1", r"#set page(footer: [\u{10fffd}]); #r.a", RenderError, "^missing glyph"),
        ("a-2b", "#r.b", RenderError, "^missing field"),
    ],
)
def test_only_what_the_standard_forbids_is_a_finishing_error(standard, body, kind, cause):
    main = write("main.typ", f'#let r = json("data.json")\n{body}')
    with pytest.raises(RenderError, match=cause) as failure:
        Template(main, TemplateSettings(standard=standard)).render({"a": "x"})
    assert type(failure.value) is kind


def test_an_unknown_standard_is_refused():
    with pytest.raises(TemplateError, match="a-2b, a-3b, ua-1"):
        Template(EXAMPLES / "invoice/invoice.typ", TemplateSettings(standard="x-4"))
