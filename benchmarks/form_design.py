"""A one-page form with a labelled box for each name."""

import pikepdf
import typst
from inputs import FONTS, READINGS, write_each_reading
from make_examples import add_field, make_fillable  # `inputs` puts its folder on the path.

PAGE = '#set page(paper: "a4", margin: 0pt)\n#set text(font: "Liberation Sans", size: 9.5pt)\n'


def write_form(folder, names):
    """base.pdf; form.pdf, which has fields; and for each of `READINGS`, Typst that writes over the base."""
    places = {name: (50 + 255 * (at % 2), 130 + 52 * (at // 2)) for at, name in enumerate(names)}
    base = PAGE + "#place(dx: 50pt, dy: 60pt, text(22pt)[Annual statement])\n"
    overlay = PAGE + f'#let record = {READINGS["data.json"]}\n#place(image("base.pdf", width: 100%))\n'
    for name, (x, top) in places.items():
        base += f'#place(dx: {x}pt, dy: {top - 11}pt, text(8pt, "{name.replace("_", " ").title()}"))\n'
        base += f"#place(dx: {x}pt, dy: {top}pt, rect(width: 240pt, height: 20pt, stroke: 0.5pt))\n"
        overlay += f"#place(dx: {x + 2}pt, dy: {top + 7}pt, record.{name})\n"
    write_each_reading(folder, overlay)
    (folder / "base.pdf").write_bytes(typst.compile(base.encode(), font_paths=[FONTS]))
    with pikepdf.open(folder / "base.pdf") as pdf:
        make_fillable(pdf)
        for name, (x, top) in places.items():
            add_field(pdf, name, x, top, 240, 20)
        pdf.save(folder / "form.pdf")
