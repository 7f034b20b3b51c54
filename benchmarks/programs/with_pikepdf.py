"""A peer that fills and flattens a form."""

import io
from pathlib import Path

import pikepdf


def fill(template):
    form = Path("..", template).read_bytes()

    def make(_, record):
        with pikepdf.open(io.BytesIO(form)) as pdf:
            for field in pdf.Root.AcroForm.Fields:
                field.V = record[str(field.T)]
            pdf.Root.AcroForm.NeedAppearances = True
            pdf.generate_appearance_streams()
            pdf.flatten_annotations()
            pdf.save(buffer := io.BytesIO(), fix_metadata_version=False)
        return buffer.getvalue()

    return make
