"""Lays out the invoices and their templates, in each form that a contender needs."""

import json
import shutil
import sys
from pathlib import Path

import typst
from checking import showing
from invoices import invoice_texts, invoices, with_sums
from racing import program

from pressrun.templates.typst import library

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tools/forms"))
from make_examples import EXAMPLES, write_unhinted_fonts  # noqa: E402

FONTS = ROOT / "src/pressrun/pdf/fallback"
TEMPLATES = ROOT / "benchmarks/templates"
DESIGNS = {"example": EXAMPLES / "invoice/invoice.typ", "plain": TEMPLATES / "plain.typ"}
READINGS = {"data.json": 'json("data.json")', "sys.inputs": "json(bytes(sys.inputs.data))"}


def supply_library(template, record):
    """Gives a bare compiler the library and locale data that pressrun supplies, before the clock starts."""
    template.with_name(library.FILE_NAME).write_bytes(library.for_runs())
    supplier = library.Supplier(template.parent, locale=None)
    while True:
        try:
            return typst.compile(template, sys_inputs={"data": json.dumps(record)})
        except typst.TypstError as error:
            if not supplier.answer(error):
                raise


def write_each_reading(folder, source):
    for reading, code in READINGS.items():
        (folder / f"{reading}.typ").write_text(source.replace(READINGS["data.json"], code), "utf-8")


def prepare_invoices(bench, count, design="example", font="Libertinus Serif"):
    """Writes the records, and a template named after each of `READINGS`. Returns the check."""
    records = list(invoices(count, bench.seed))
    if design == "plain":
        records = list(map(with_sums, records))
    bench.write_records(records)
    for path in (EXAMPLES / "invoice/logo.svg", TEMPLATES / "plain.html", TEMPLATES / "plain.css"):
        shutil.copy(path, bench.folder)
    write_each_reading(bench.folder, DESIGNS[design].read_text("utf-8").replace("Libertinus Serif", font))
    supply_library(bench.folder / "sys.inputs.typ", records[0])
    return showing(records, invoice_texts)


def other_libraries(bench):
    """They make the plain invoice, untagged. pressrun drops a font's hints, so they get that saving too."""
    write_unhinted_fonts(fonts := bench.folder / "unhinted")
    return {name: program("pools", f"{name.lower()}.invoice", fonts) for name in ("fullbleed", "ReportLab")}
