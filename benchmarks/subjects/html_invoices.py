"""HTML invoices of 1 to 45 rows."""

import shutil

from checking import page_texts, sample, showing
from inputs import EXAMPLES
from invoices import invoice_texts, invoices
from racing import pressrun_run, program
from reporting import ratio_to_each


def html(bench):
    """200 of the HTML example, against pools that call WeasyPrint."""
    records, words = list(invoices(bench.documents or 200, bench.seed)), {}
    bench.write_records(records)
    for name in ("invoice.html", "invoice.css", "logo.svg"):
        shutil.copy(EXAMPLES / "invoice-html" / name, bench.folder)

    def check(place):
        showing(records, invoice_texts)(place)
        for name in (f"{record['number']}.pdf" for record in sample(records)):
            pages = [text.split() for text in page_texts(place / "out" / name)]
            assert words.setdefault(name, pages) == pages, f"the contenders differ in {name}"

    peers = {
        "WeasyPrint": program("pools", "weasyprint.plain"),
        "WeasyPrint, shared styles and fonts": program("pools", "weasyprint.tuned"),
    }
    rates = bench.race(peers | {"pressrun run": pressrun_run("invoice.html")}, len(records), check)
    ratio_to_each(rates, "pressrun run")
