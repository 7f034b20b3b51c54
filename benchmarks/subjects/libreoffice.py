"""Word invoices of 1 to 45 rows that go through LibreOffice."""

import shutil
from contextlib import contextmanager

from checking import showing
from inputs import EXAMPLES
from invoices import invoice_texts, invoices
from racing import pressrun_run, program, timed
from reporting import ratio


def libreoffice(bench):
    """400 of the Word example with engine = "libreoffice", against a pool of LibreOffices."""
    records = list(invoices(bench.documents or 400, bench.seed))
    bench.write_records(records)
    shutil.copy(EXAMPLES / "invoice-word" / "invoice.docx", bench.folder)

    def pool(before, timed_steps):
        @contextmanager
        def prepared(place):
            timed(program("with_docxtpl", "../invoice.docx", *before), place)
            yield program("with_docxtpl", "../invoice.docx", *timed_steps), {}

        return prepared

    @contextmanager
    def ours(place):
        (place / "pressrun.toml").write_text('[word]\nengine = "libreoffice"\n')
        yield pressrun_run("invoice.docx"), {}

    contenders = {
        "docxtpl and LibreOffice": pool(["profiles"], ["fill", "convert"]),
        "LibreOffice alone, on files filled before": pool(["profiles", "fill"], ["convert"]),
        "pressrun run": ours,
    }
    rates = bench.race(contenders, len(records), showing(records, invoice_texts))
    ratio(rates, "pressrun run", "docxtpl and LibreOffice", at_least=1)
    ratio(rates, "pressrun run", "LibreOffice alone, on files filled before")
