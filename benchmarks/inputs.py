"""Lays out the invoices and their templates, in each form that a contender needs."""

import json
import shutil
from pathlib import Path

import typst
import uharfbuzz as hb
from checking import showing
from invoices import invoice_texts, invoices, with_sums
from racing import program

from pressrun.render.typst import library

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "src/pressrun/examples"
FONTS = ROOT / "src/pressrun/render/form/fallback"
TEMPLATES = ROOT / "benchmarks/templates"
DESIGNS = {"example": EXAMPLES / "invoice/invoice.typ", "plain": TEMPLATES / "plain.typ"}
READINGS = {"data.json": 'json("data.json")', "sys.inputs": "json(bytes(sys.inputs.data))"}


def supply_library(template, record):
    """Gives a bare compiler the library and locale data that pressrun supplies, before the clock starts."""
    template.with_name(library.FILE_NAME).write_bytes(library.for_runs())
    supplier = library.Supplier(template.parent)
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


def write_unhinted_fonts(folder):
    """pressrun drops a font's hints by itself, so in a race the peers get that saving too."""
    folder.mkdir()
    request = hb.SubsetInput()
    request.keep_everything()
    request.flags |= hb.SubsetFlags.NO_HINTING
    for path in FONTS.glob("*.ttf"):
        (folder / path.name).write_bytes(hb.subset(hb.Face(path.read_bytes()), request).blob.data)


def other_libraries(bench):
    """They make the plain invoice, untagged."""
    write_unhinted_fonts(fonts := bench.folder / "unhinted")
    return {name: program("pools", f"{name.lower()}.invoice", fonts) for name in ("fullbleed", "ReportLab")}
