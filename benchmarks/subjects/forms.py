"""PDF forms, against the fastest other way to the same document."""

import io
import random
import shutil
import sys
from contextlib import nullcontext

import pikepdf
import typst
from checking import showing
from inputs import EXAMPLES, FONTS, READINGS, ROOT, other_libraries, prepare_invoices, write_unhinted_fonts
from invoices import TOWNS, TRADES
from racing import pressrun_run, program
from reporting import ratio_to_fastest

sys.path.append(str(ROOT / "tools/forms"))
from make_examples import add_field, make_fillable

SUMS = [f"amount_{number}" for number in range(1, 17)]
NAMES = ["number", "company", "street", "town", "reference", "period", "paid", "account", *SUMS]
PLACES = {name: (50 + 255 * (at % 2), 130 + 52 * (at // 2)) for at, name in enumerate(NAMES)}
SYLLABLES = [
    "al",
    "bro",
    "chi",
    "dé",
    "fen",
    "gus",
    "hav",
    "jo",
    "kly",
    "mü",
    "nor",
    "quex",
    "pi",
    "tow",
    "za",
]


def statements(count, seed):
    """Made-up words vary the letters, so that few documents could share a font subset."""
    rng = random.Random(seed)
    for index in range(1, count + 1):
        company, street = ("".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(2))
        yield {
            "number": f"S-{index:06}",
            "company": f"Example {company} {rng.choice(TRADES)}",
            "street": f"{rng.randint(1, 180)} {street} Street",
            "town": rng.choice(TOWNS),
            "reference": f"{rng.getrandbits(40):010X}",
            "period": "January 2027",
            "paid": f"2027-01-{rng.randint(1, 28):02}",
            "account": f"GB00 EXAM {rng.randint(0, 9999):04} {rng.randint(0, 9999):04}",
        } | {name: f"{rng.randint(0, 999_999) / 100:,.2f}" for name in SUMS}


def write_statement_templates(folder):
    """The base PDF, the same with fields, and a Typst template that writes over it."""
    page = '#set page(paper: "a4", margin: 0pt)\n#set text(font: "Liberation Sans", size: 9.5pt)\n'
    base = page + "#place(dx: 50pt, dy: 60pt, text(22pt)[Annual statement])\n"
    overlay = page + f'#let record = {READINGS["sys.inputs"]}\n#place(image("base.pdf", width: 100%))\n'
    for name, (x, top) in PLACES.items():
        base += f'#place(dx: {x}pt, dy: {top - 11}pt, text(8pt, "{name.replace("_", " ").title()}"))\n'
        base += f"#place(dx: {x}pt, dy: {top}pt, rect(width: 240pt, height: 20pt, stroke: 0.5pt))\n"
        overlay += f"#place(dx: {x + 2}pt, dy: {top + 7}pt, record.{name})\n"
    (folder / "overlay.typ").write_text(overlay, encoding="utf-8")
    (folder / "base.pdf").write_bytes(typst.compile(base.encode(), font_paths=[FONTS]))
    with pikepdf.open(io.BytesIO((folder / "base.pdf").read_bytes())) as pdf:
        make_fillable(pdf)
        for name, (x, top) in PLACES.items():
            add_field(pdf, name, x, top, 240, 20)
        pdf.save(folder / "form.pdf")


def fields(bench):
    """20,000 forms of 24 fields, against Typst over the base PDF and against pikepdf."""
    records = list(statements(bench.documents or 20_000, bench.seed))
    bench.write_records(records)
    write_statement_templates(bench.folder)
    write_unhinted_fonts(bench.folder / "fonts")
    contenders = {
        "Typst over the base": program("pools", "typst.warm", "overlay.typ"),
        "pikepdf fill and flatten": program("pools", "pikepdf.fill", "form.pdf"),
        "pressrun run": pressrun_run("form.pdf"),
    }
    ratio_to_fastest(bench.race(contenders, len(records), showing(records, dict.values)), "pressrun run", 4)


def line_items(bench):
    """5,000 invoices from the example form, against the plain invoice in Typst, fullbleed and ReportLab."""
    count = bench.documents or 5000
    check = prepare_invoices(bench, count, "plain")
    shutil.copy(EXAMPLES / "invoice-form/invoice.pdf", bench.folder)

    def beside_its_settings(place):
        shutil.copy(EXAMPLES / "invoice-form/pressrun.toml", place)
        return nullcontext((pressrun_run("invoice.pdf"), {}))

    contenders = {
        "warm Typst pool": program("pools", "typst.warm", "sys.inputs.typ"),
        **other_libraries(bench),
    }
    rates = bench.race(contenders | {"pressrun run": beside_its_settings}, count, check)
    ratio_to_fastest({name: rates[name] for name in ("warm Typst pool", "pressrun run")}, "pressrun run", 4)
    ratio_to_fastest(rates, "pressrun run", 4)
