"""Builds one template of each kind that shows pictures and codes, and reads the codes back."""

import subprocess
import zipfile
from pathlib import Path

from form_parts import Form
from pdfs import write
from servers import program

from pressrun.templates.kinds import TemplateSettings
from pressrun.templates.template import Template

KINDS = ("form", "typst", "html", "compiled", "libreoffice")
_XML = "http://schemas.openxmlformats.org"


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
    _write_docx([f"{{{{ {field} | {what}(width={width}) }}}}" for what, field, width, *_ in shown])
    word = {"engine": "libreoffice"} if kind == "libreoffice" else {}
    return Template("t.docx", TemplateSettings(standard=standard, word=word))


def _write_docx(tags):
    font = '<w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial"/><w:sz w:val="20"/></w:rPr>'
    body = "".join(
        f"<w:p><w:pPr>{'<w:pageBreakBefore/>' * bool(at)}{font}</w:pPr>"
        f"<w:r>{font}<w:t>{tag}</w:t></w:r></w:p>"
        for at, tag in enumerate(tags)
    )
    body += '<w:sectPr><w:pgSz w:w="11906" w:h="6803"/><w:pgMar w:top="283" w:right="0" w:bottom="0" '
    body += 'w:left="0" w:header="0" w:footer="0"/></w:sectPr>'
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_XML}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{_XML}/package/2006/relationships"><Relationship Id="r" '
        f'Type="{_XML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>",
        "word/document.xml": f'<w:document xmlns:w="{_XML}/wordprocessingml/2006/main"><w:body>{body}'
        "</w:body></w:document>",
    }
    with zipfile.ZipFile("t.docx", "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)


def scanned(pdf, page=1, is_datamatrix=False):
    """The text of the code on a page, as Poppler draws it and as ZBar or libdmtx reads it."""
    Path("scanned.pdf").write_bytes(pdf)
    pages = ["-f", str(page), "-l", str(page), "-singlefile"]
    subprocess.run([program("pdftoppm"), "-r", "200", "-gray", *pages, "scanned.pdf", "scan"], check=True)
    reader = (
        ["dmtxread", "-N1"] if is_datamatrix else ["zbarimg", "-q", "--nodbus", "--raw", "-1", "-Sbinary"]
    )
    return subprocess.run([program(reader[0]), *reader[1:], "scan.pgm"], capture_output=True).stdout.decode()
