"""Letterheads, enclosures and print files."""

import os
import random
import shutil
from contextlib import nullcontext

import typst
from checking import check_text, page_texts, sample, showing
from inputs import EXAMPLES
from invoices import invoices, with_sums
from PIL import Image
from racing import command, pressrun_run, timed
from reporting import measured, ratio, say

TEMPLATES = {
    "form": "invoice-form/invoice.pdf",
    "Word": "invoice-word/invoice.docx",
    "Typst": "invoice/invoice.typ",
}
LETTERHEAD = """#set page(margin: 8mm)
#place(top + center, image("emblem.jpg", height: 10mm))
#place(bottom, text(7pt)[*Head office* 1 Example Street, Exampleton. Registered in England, no. 0123456789.])
"""
TERMS = "#set page(columns: 2)\n= Conditions\n#lorem(1500)"


def prepare(bench, count):
    """The letterhead has 35 kB, of which a picture is most, and the three pages of terms 32 kB."""
    records = list(map(with_sums, invoices(count, bench.seed)))
    bench.write_records(records)
    noise = Image.frombytes("RGB", (90, 30), random.Random(bench.seed).randbytes(8100))
    noise.resize((600, 200), Image.Resampling.BICUBIC).save(bench.folder / "emblem.jpg", quality=60)
    for name, source in {"letterhead.pdf": LETTERHEAD, "terms.pdf": TERMS}.items():
        typst.compile(source.encode(), output=bench.folder / name, root=bench.folder)
    for template in TEMPLATES.values():
        shutil.copytree((EXAMPLES / template).parent, (bench.folder / template).parent)
    return records


def running(bench, template, *options):
    def beside_its_settings(place):
        shutil.copy((bench.folder / template).with_name("pressrun.toml"), place)
        return nullcontext((pressrun_run(template, *options), {}))

    return beside_its_settings


def added_pages(bench, option, file, text):
    records = prepare(bench, bench.documents or 10_000)
    for kind in ("form", "Word"):
        plain, added = running(bench, TEMPLATES[kind]), running(bench, TEMPLATES[kind], option, f"../{file}")
        bench.turn(kind, added, showing(records, lambda record: [record["number"], text]))  # It warms up too.
        contenders = {kind: plain, f"{kind} with {option}": added}
        rates = bench.race(contenders, len(records), showing(records, lambda record: [record["number"]]))
        ratio(rates, f"{kind} with {option}", kind, at_least=0.8)


def letterhead(bench):
    """10,000 invoices from a form and from a compiled Word template, with a letterhead and without."""
    added_pages(bench, "--letterhead", "letterhead.pdf", "Head office")


def enclosure(bench):
    """10,000 invoices from a form and from a compiled Word template, with pages of terms and without."""
    added_pages(bench, "--append", "terms.pdf", "Conditions")


def print_file(bench):
    """One print file of 1,000 invoices on a letterhead: its size, and its speed against qpdf --pages."""
    records = prepare(bench, bench.documents or 1000)
    for kind, template in TEMPLATES.items():
        say(kind)
        with running(bench, template, "--letterhead", "../letterhead.pdf")(made := bench.new_place()) as run:
            timed(run[0], made)
        race_merges(bench, made, records)


def race_merges(bench, made, records):
    documents = [made / "out" / f"{record['number']}.pdf" for record in records]
    pages, sizes = sum(len(page_texts(document)) for document in documents), []

    def check(place):
        file = place / "out/print-0001.pdf"
        assert len(page_texts(file)) == pages
        check_text(file, ["Head office", *(record["number"] for record in sample(records))])
        sizes.append(os.path.getsize(file))

    contenders = {
        "qpdf --pages": ["qpdf", "--empty", "--pages", *documents, "--", "out/print-0001.pdf"],
        "pressrun merge": command(
            "merge", "--state", made / ".pressrun", "--out", "out", "--max-pages", pages
        ),
    }
    ratio(bench.race(contenders, len(records), check), "pressrun merge", "qpdf --pages", at_least=1)
    total = sum(map(os.path.getsize, documents))
    measured(
        f"the print file, of the documents' {total / 1e6:.1f} MB", 100 * sizes[-1] / total, "%", at_most=20
    )
