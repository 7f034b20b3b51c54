"""Reads back what a contender made."""

import os
from contextlib import closing

import pypdfium2

SAMPLE = 20


def page_texts(pdf, password=None):
    with closing(pypdfium2.PdfDocument(pdf, password)) as pages:
        return [page.get_textpage().get_text_range() for page in pages]


def check_text(pdf, texts, password=None):
    """Line breaks and thousands separators make no difference."""
    shown, *wanted = (
        "".join(text.replace(",", "").split()) for text in ["".join(page_texts(pdf, password)), *texts]
    )
    missing = [text for text in wanted if text not in shown]
    assert not missing, f"{pdf.name} lacks {missing}"


def check_count(place, count):
    with os.scandir(place / "out") as entries:
        made = sum(entry.name.endswith(".pdf") and entry.stat().st_size > 0 for entry in entries)
    assert made == count, f"there are {made:,}, not {count:,}"


def sample(records):
    return [*records[:: max(1, len(records) // SAMPLE)], records[-1]]


def document(place, record):
    return place / "out" / f"{record['number']}.pdf"


def showing(records, wanted, password=lambda _: None):
    """A check that there is a document for each record, and that a sample shows what `wanted` gives."""

    def check(place):
        check_count(place, len(records))
        for record in sample(records):
            assert document(place, record).exists(), f"{record['number']} is missing"
            check_text(document(place, record), wanted(record), password(record))

    return check
