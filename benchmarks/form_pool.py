"""A bare pool that fills and flattens a form with pikepdf, for `forms.py` to time."""

import io
import json
import multiprocessing
import sys
from pathlib import Path

import pikepdf

form = None


def warm_up(template):
    global form
    form = Path(template).read_bytes()


def fill_one(line):
    record = json.loads(line)
    with pikepdf.open(io.BytesIO(form)) as pdf:
        for field in pdf.Root.AcroForm.Fields:
            field.V = record[str(field.T)]
        pdf.Root.AcroForm.NeedAppearances = True
        pdf.generate_appearance_streams()
        pdf.flatten_annotations()
        pdf.save(f"out/{record['number']}.pdf", fix_metadata_version=False)


if __name__ == "__main__":
    with open(sys.argv[1]) as lines, multiprocessing.Pool(initializer=warm_up, initargs=sys.argv[2:]) as pool:
        for _ in pool.imap_unordered(fill_one, lines, chunksize=32):
            pass
