"""Holds pressrun's forms, with every guarantee on, against bare pools that write with no fsync.

    python benchmarks/forms.py [fields] [invoices] [--documents N] [--seed N] [--rounds N]

The method is that of core.py. Ratios are to the fastest bare pool. At its defaults it takes several minutes.
"""

import argparse
import io
import json
import random
import shutil
import sys
import tempfile
from decimal import ROUND_HALF_UP, Decimal
from importlib.resources import files
from pathlib import Path

import pikepdf
import pypdfium2
import typst
from core import READINGS, contender, race, report, supply_library
from invoices import TOWNS, TRADES, invoices

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools/forms"))
from make_examples import FONTS, add_field, make_fillable

EXAMPLES = files("pressrun") / "examples"
PIKEPDF_POOL = str(Path(__file__).resolve().with_name("form_pool.py"))
BESIDE_THE_SETTINGS = """import runpy, shutil
shutil.copy('../pressrun.toml', '.')
runpy.run_module('pressrun', run_name='__main__')"""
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


def with_sums(invoice):
    """A form does no arithmetic, so its records bring their sums."""
    items = [
        item | {"amount": str(item["quantity"] * Decimal(item["unit_price"]))} for item in invoice["items"]
    ]
    net = sum(Decimal(item["amount"]) for item in items)
    vat = (net * invoice["vat_percent"] / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return invoice | {"items": items, "subtotal": str(net), "vat": str(vat), "total": str(net + vat)}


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


def pressrun_run(template, start=("-m", "pressrun")):
    options = ("--template", f"../{template}", "--out", "out", "--name", "{number}.pdf")
    return [sys.executable, *start, "run", "../records.jsonl", *options]


def compare(title, folder, records, commands, rounds, wanted):
    """The last command is pressrun's. `wanted` gives the texts that a record's document must show."""
    with open(folder / "records.jsonl", "w") as source:
        source.writelines(f"{json.dumps(record)}\n" for record in records)
    rates = race(folder, commands, len(records), rounds)
    for out in folder.glob("*/out"):
        for record in records[:: max(1, len(records) // 20)]:
            document = pypdfium2.PdfDocument(out / f"{record['number']}.pdf")
            text = "".join(page.get_textpage().get_text_range() for page in document)
            document.close()
            assert all(each in text for each in wanted(record)), f"{out}: {record['number']} is wrong"
    *peers, ours = rates.items()
    report(title, dict([*sorted(peers, key=lambda peer: -peer[1]), ours]))


def bench_fields(folder, options):
    records = list(statements(options.documents or 20_000, options.seed))
    write_statement_templates(folder)
    commands = {
        "bare pool, Typst over the base": contender("bare_pool", "../records.jsonl", "../overlay.typ"),
        "bare pool, pikepdf fill, flatten": [sys.executable, PIKEPDF_POOL, "../records.jsonl", "../form.pdf"],
        "pressrun run": pressrun_run("form.pdf"),
    }
    title = f"{len(records):,} documents of {len(NAMES)} fields"
    compare(title, folder, records, commands, options.rounds, dict.values)


def bench_invoices(folder, options):
    records = [with_sums(invoice) for invoice in invoices(options.documents or 5000, options.seed)]
    for path in ("invoice/logo.svg", "invoice-form/invoice.pdf", "invoice-form/pressrun.toml"):
        shutil.copy(EXAMPLES / path, folder)
    template = (EXAMPLES / "invoice/invoice.typ").read_text(encoding="utf-8")
    (folder / "invoice.typ").write_text(template.replace(*READINGS.values()), encoding="utf-8")
    supply_library(folder / "invoice.typ", records[0])
    commands = {
        "bare pool, Typst": contender("bare_pool", "../records.jsonl", "../invoice.typ"),
        "pressrun run": pressrun_run("invoice.pdf", start=("-c", BESIDE_THE_SETTINGS)),
    }

    def wanted(record):
        return [
            record["number"],
            *(f"£{Decimal(sum):,}" for sum in (record["total"], record["items"][-1]["amount"])),
        ]

    compare(f"{len(records):,} invoices of 1 to 45 rows", folder, records, commands, options.rounds, wanted)


if __name__ == "__main__":
    benchmarks = {"fields": bench_fields, "invoices": bench_invoices}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--documents", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as scratch:
        for name in arguments.names or benchmarks:
            benchmarks[name](Path(tempfile.mkdtemp(dir=scratch)).resolve(), arguments)
