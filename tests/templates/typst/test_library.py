import datetime
import json
import random
from contextlib import closing

import pypdfium2
import pytest
import typst
import zxingcpp
from babel.localedata import locale_identifiers
from pdfs import text_of, write

from pressrun import RenderError, Template
from pressrun.templates import formatting
from pressrun.templates.codes.symbols import MAX_QR_BYTES
from pressrun.templates.typst import library

HEAD = '#import "pressrun.typ": *\n#let r = json("data.json")\n'
# Text read back from a page has lost its direction marks and kinds of space, so Typst compares.
COMPARE = """
#for (name, arguments, named, expected) in r.calls {
  assert.eq((money: money, number: number, date: date).at(name)(..arguments, ..named), expected)
}
#r.calls.len() agree
"""
LOCALES = ["en_IN", "hi", "de-CH", "fr", "fr_CH", "ar_EG", "he", "fa", "ja", "nl", "th", "ru", "en_US_POSIX"]


def template(body):
    return Template(write("t/main.typ", HEAD + body))


def any_amount(rng):
    text = f"{rng.choice(['', '-'])}{rng.randrange(10 ** rng.randint(0, 20))}"
    fraction = rng.choice(["", ".5", ".005", ".995", ".0049", ".500", f".{rng.randrange(10**6):06}"])
    return rng.choice(
        [
            text + fraction,
            float((text + fraction)[-15:]),
            int(text[:18]),
            f" {text}{fraction}e{rng.randint(-9, 6)}",
        ]
    )


def any_calls(rng, locale):
    currency, decimals = rng.choice(["JPY", "EUR", "CHF", "INR", "KWD", "USD"]), rng.choice([None, 0, 2, 5])
    formats = rng.sample(["short", "medium", "long", "full", "EEE dd LLLL ''yy 'in' QQQ G"], 2)
    for _ in range(12):
        day = datetime.date.fromordinal(
            rng.choice([rng.randint(1, 3_652_059), rng.randint(730_000, 745_000)])
        )
        yield "money", [any_amount(rng), currency, locale], {"rounded": rng.random() < 0.8}
        yield "number", [any_amount(rng), locale], {"decimals": decimals}
        yield "date", [f"{day}{rng.choice(['', 'T23:59:00Z'])}", locale], {"format": rng.choice(formats)}


@pytest.mark.parametrize("seed", [1, 2])
def test_typst_and_python_write_the_same_text(seed):
    rng, warm = random.Random(seed), template(COMPARE)
    for locale in LOCALES + rng.sample(sorted(set(locale_identifiers()) - {"root"}), 50):
        calls = [
            (name, arguments, named, getattr(formatting, name)(*arguments, **named))
            for name, arguments, named in any_calls(rng, locale)
        ]
        assert text_of(warm.render({"calls": calls})) == "36 agree"


@pytest.mark.parametrize(
    ("call", "values"),
    [
        ("exact(r.a)", ["1.234,5", "1,234", "", "5.", "\u22125", "1e28", "0." + "1" * 29, None, True, [1]]),
        ('date(r.a, "en")', ["01/02/2027", "2027-02-29", "2100-02-29", "2027-13-01", "0000-01-01", 46000]),
        ('date("2027-01-02", "en", format: r.a)', ["Long", None]),
        ('money(1, r.a, "en")', ["EURO", None]),
        ("number(1, r.a)", ["xx", "../en", 5]),
        ('number(1, "en", decimals: r.a)', [-1, "2"]),
        ("qr(r.a)", ["", 1.5, "x" * 3000]),
    ],
)
def test_a_bad_value_names_its_cause_and_the_templates_line(call, values):
    warm = template(f"#{call}")
    for value in values:
        with pytest.raises(
            RenderError, match=r"^(not a|a number has|unknown|decimals|a QR).* \(main.typ:3\)"
        ):
            warm.render({"a": value})


def test_exact_holds_28_digits():
    warm = template("#exact(r.a)")
    for text in ("9" * 28, "0." + "1" * 28):
        assert text_of(warm.render({"a": text})) == text


def codes_in(pdf):
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        return [code.text for page in document for code in zxingcpp.read_barcodes(page.render(3).to_pil())]


def test_qr_codes_scan_as_their_text():
    warm = template(
        "#for text in r.texts { page(width: 9cm, height: 9cm, margin: 0cm, qr(text, width: 9cm)) }"
    )
    for texts in (['BCD\n002\r\nZoë "€" \\ \u2028', "x" * MAX_QR_BYTES], ["0012"]):
        assert codes_in(warm.render({"texts": texts})) == texts


def test_many_codes_take_few_compiles_and_the_same_bytes_each_time(monkeypatch):
    errors, answer = [], library.Supplier.answer
    monkeypatch.setattr(library.Supplier, "answer", lambda *both: errors.append(both) or answer(*both))
    warm = template("#grid(columns: 5, ..range(r.count).map(n => qr(str(n))))")
    pdf = warm.render({"count": 30})
    assert sorted(map(int, codes_in(pdf))) == list(range(30))
    assert len(errors) == 3
    assert warm.render({"count": 30}) == pdf


def test_the_library_is_no_part_of_the_identity(monkeypatch):
    write("t/parts/total.typ", '#import "../pressrun.typ": money\n#money(5, "EUR", "en")')
    before = template('#include "parts/total.typ"').snapshot("main.typ")
    write("t/pressrun.typ", "#panic()")
    newer = library.for_editors() + b"// A later version.\n"
    monkeypatch.setattr(library, "for_editors", lambda: newer)
    warm = Template("t/main.typ")
    assert warm.snapshot("main.typ") == before
    assert text_of(warm.render({})) == "€5.00"


def test_an_editor_previews_with_the_library_beside_the_template():
    main = write("main.typ", HEAD + '#money(r.a, "EUR", "de") #number(r.a, "de") #date(r.b, "de") #qr("x")')
    write("data.json", json.dumps({"a": "-1234.5", "b": "2027-01-02"}))
    write(library.FILE_NAME, library.for_editors().decode())
    assert text_of(typst.compile(main)) == "-EUR 1,234.50 -1,234.5 2027-01-02\nQR"
