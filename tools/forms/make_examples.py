"""Makes the PDFs of the examples `certificate` and `invoice-form`: python tools/forms/make_examples.py"""

import io
import tempfile
from pathlib import Path

import pikepdf
import typst
import uharfbuzz as hb
from pikepdf import Dictionary, Name

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "src/pressrun/examples"
FONTS = ROOT / "src/pressrun/pdf/fallback"
TEXT, INK, MUTED = "0.11 0.14 0.15", "0.09 0.27 0.31", "0.36 0.42 0.43"
RIGHT, MULTILINE = {"Q": 2}, {"Ff": 1 << 12}


def write_unhinted_fonts(folder):
    """Hints would be a third of every document, and viewers hardly use them."""
    folder.mkdir(exist_ok=True)
    request = hb.SubsetInput()
    request.keep_everything()
    request.flags |= hb.SubsetFlags.NO_HINTING
    for path in FONTS.glob("*.ttf"):
        (folder / path.name).write_bytes(hb.subset(hb.Face(path.read_bytes()), request).blob.data)


def design(name):
    source = Path(__file__).with_name(f"{name}.typ")
    with tempfile.TemporaryDirectory() as fonts:
        write_unhinted_fonts(Path(fonts))
        pdf = typst.compile(source, root=ROOT, font_paths=[fonts], ignore_system_fonts=True)
    return pikepdf.open(io.BytesIO(pdf))


def add_field(pdf, name, x, top, width, height, font="Helv 9.5", color=TEXT, **entries):
    """A text field on the first page. Each dot of its name makes a level, as PDF wants."""
    siblings, node = pdf.Root.AcroForm.Fields, None
    for part in name.split("."):
        parent, node = node, next((each for each in siblings if part == each.T), None)
        if node is None:
            node = pdf.make_indirect(Dictionary(T=part, Kids=[], **({"Parent": parent} if parent else {})))
            siblings.append(node)
        siblings = node.Kids
    del node.Kids
    page = pdf.pages[0]
    y = float(page.mediabox[3]) - top
    widget = {"Type": Name.Annot, "Subtype": Name.Widget, "FT": Name.Tx, "F": 4, "P": page.obj}
    widget |= {"Rect": [x, y - height, x + width, y], "DA": f"/{font} Tf {color} rg"}
    for key, value in (widget | entries).items():
        node[f"/{key}"] = value
    page.obj.Annots = [*page.obj.get("/Annots", ()), node]


def make_fillable(pdf):
    fonts = {
        key: Dictionary(
            Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(name), Encoding=Name.WinAnsiEncoding
        )
        for key, name in (("Helv", "/Helvetica"), ("HeBo", "/Helvetica-Bold"))
    }
    pdf.Root.AcroForm = Dictionary(Fields=[], DA="/Helv 0 Tf 0 g", DR=Dictionary(Font=Dictionary(**fonts)))
    return pdf


def invoice():
    pdf = make_fillable(design("invoice"))
    add_field(pdf, "customer.name", 48, 132, 290, 18, "HeBo 12")
    add_field(pdf, "customer.address", 48, 150, 290, 52, **MULTILINE)
    for row, name in enumerate(("number", "issued", "due", "order")):
        add_field(pdf, name, 435, 117 + 18 * row, 112, 16, "Helv 9.5" if row else "HeBo 9.5", **RIGHT)
    for row in range(24):
        top = 234 + 19 * row
        add_field(pdf, f"items.{row}.description", 56, top, 274, 19)
        for column, x, width in (("quantity", 330, 52), ("unit_price", 386, 74), ("amount", 463, 76)):
            add_field(pdf, f"items.{row}.{column}", x, top, width, 19, **RIGHT)
    for top, name in ((702, "subtotal"), (721, "vat")):
        add_field(pdf, f"{name}_label", 346, top, 100, 19)
        add_field(pdf, name, 446, top, 93, 19, **RIGHT)
    add_field(pdf, "total_label", 346, 744, 100, 26, "HeBo 13", INK)
    add_field(pdf, "total", 446, 744, 93, 26, "HeBo 13", INK, **RIGHT)
    add_field(pdf, "footer", 330, 792, 217, 14, "Helv 8", MUTED, **RIGHT)
    return pdf


if __name__ == "__main__":
    design("certificate").save(EXAMPLES / "certificate/certificate.pdf", deterministic_id=True)
    invoice().save(EXAMPLES / "invoice-form/invoice.pdf", deterministic_id=True)
