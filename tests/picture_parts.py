"""Builds one template of each kind that shows pictures and codes, and reads the codes back."""

import subprocess
from pathlib import Path

import zxingcpp
from form_parts import Form
from pdfs import write
from PIL import Image, ImageOps
from servers import program
from word_files import docx, paragraph

from pressrun.templates.kinds import TemplateSettings
from pressrun.templates.template import Template

KINDS = ("form", "typst", "html", "compiled", "libreoffice")
_PAGE = (
    '<w:pgSz w:w="11906" w:h="6803"/>'
    '<w:pgMar w:top="283" w:right="0" w:bottom="0" w:left="0" w:header="0" w:footer="0" w:gutter="0"/>'
)
SECRET = b"Secret Lane"
STORED = {
    1: None,
    2: 0,
    3: 3,
    4: 1,
    5: 5,
    6: 2,
    7: 6,
    8: 4,
}  # The transposition that each orientation undoes.


def photo(name, size=(1800, 1200), orientation=6, mode="RGB", **options):
    """Upright, it is blue with a red top left quarter."""
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1] // 2))
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = orientation, SECRET.decode()
    Path("assets").mkdir(exist_ok=True)
    stored = image if orientation == 1 else image.transpose(STORED[orientation])
    stored.convert(mode).save(f"assets/{name}", exif=exif, comment=SECRET, **options)
    return name


def template(kind, *shown, standard=None):
    """Each of `shown` has a page of 210 by 120 mm. It is a filter, a field of the record, and a width in mm.

    The field of a payment is an object, or `record`.
    """
    if kind == "form":
        form = Form(len(shown))
        for page in form.pdf.pages:
            page.MediaBox = [0, 0, 595.3, 340.2]
        boxes = {
            f"box{page}": {
                "page": page,
                "x": 0,
                "y": 5,
                "width": width,
                "height": min(width, 105),
                "type": what,
            }
            | (
                {"payment": {name: f"{{{field}.{name}}}".replace("record.", "") for name in names}}
                if names
                else {"text": f"{{{field}}}"}
            )
            for page, (what, field, width, *names) in enumerate(shown, 1)
        }
        form.pdf.save("form.pdf")
        return Template("form.pdf", TemplateSettings(standard=standard, form={"unit": "mm", "boxes": boxes}))
    if kind == "typst":
        calls = [
            f'image("assets/" + r.{field}, width: {width}mm, alt: "Photo")'
            if what == "picture"
            else f"{what.replace('_', '-')}(r.{field}{'' if 'swiss' in what else f', width: {width}mm'})"
            for what, field, width, *_ in shown
        ]
        calls = [call.replace("r.record", "r") for call in calls]
        head = '#import "pressrun.typ": *\n#let r = json("data.json")\n#set document(title: "Codes")\n'
        head += "#set page(width: 210mm, height: 120mm, margin: (top: 5mm, rest: 0mm))\n#"
        return Template(
            write("t.typ", head + "#pagebreak()#".join(calls)), TemplateSettings(standard=standard)
        )
    if kind == "html":
        images = "".join(
            f'<img alt="Code" style="width: {width}mm" src="'
            + (f'assets/{{{{ {field} }}}}">' if what == "picture" else f'{{{{ {field} | {what} }}}}">')
            for what, field, width, *_ in shown
        )
        style = "@page { size: 210mm 120mm; margin: 5mm 0 0 } body { margin: 0 } "
        style += "img { display: block } img + img { break-before: page }"
        page = f'<html lang="en"><title>Codes</title><style>{style}</style>{images}'
        return Template(write("t.html", page), TemplateSettings(standard=standard))
    docx(
        *(
            paragraph(
                f"{{{{ {field} | {what}(width={width}) }}}}", properties="<w:pageBreakBefore/>" * bool(at)
            )
            for at, (what, field, width, *_) in enumerate(shown)
        ),
        page=_PAGE,
    )
    word = {"engine": "libreoffice"} if kind == "libreoffice" else {}
    return Template("t.docx", TemplateSettings(standard=standard, word=word))


def scanned(pdf, page=1, kind="qr"):
    """The text of the code on a page, as Poppler draws it and as ZBar or libdmtx reads it."""
    Path("scanned.pdf").write_bytes(pdf)
    pages = ["-f", str(page), "-l", str(page), "-singlefile"]
    subprocess.run([program("pdftoppm"), "-r", "200", "-gray", *pages, "scanned.pdf", "scan"], check=True)
    if "swiss" in kind:
        # ZBar needs the alignment pattern that the cross covers in most sizes. ZXing's reader shares no code
        # with its writer, which is Zint.
        with Image.open("scan.pgm") as image:
            return zxingcpp.read_barcode(ImageOps.expand(image, 40, 255)).bytes.decode()
    reader = (
        ["dmtxread", "-N1"]
        if kind == "datamatrix"
        else ["zbarimg", "-q", "--nodbus", "--raw", "-1", "-Sbinary"]
    )
    return subprocess.run([program(reader[0]), *reader[1:], "scan.pgm"], capture_output=True).stdout.decode()
