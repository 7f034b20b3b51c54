"""Word invoices of 1 to 45 rows that the compiled engine sets."""

import shutil
from functools import partial

from inputs import EXAMPLES, other_libraries, prepare_invoices
from racing import checked_word_run, printed
from reporting import ratio_to_each


def word(bench):
    """20,000 of the Word example, checked before, against the plain invoice in fullbleed and ReportLab."""
    count = bench.documents or 20_000
    shown = prepare_invoices(bench, count, "plain")
    shutil.copy(EXAMPLES / "invoice-word/invoice.docx", bench.folder)

    def check(place):
        shown(place)
        if (place / "pressrun.toml").exists():
            assert printed(place)["engines"]["compiled"] == count, "LibreOffice set some"

    contenders = {**other_libraries(bench), "pressrun run": partial(checked_word_run, "invoice.docx")}
    ratio_to_each(bench.race(contenders, count, check), "pressrun run", 3 if count > 100 else 1.5)
