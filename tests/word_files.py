"""Builds small Word files from pieces of their XML."""

import io
import re
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

from PIL import Image

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
SHAPE = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
NAMESPACES = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{OFFICE}" '
    f'xmlns:a="{DRAWING}/main" xmlns:wp="{DRAWING}/wordprocessingDrawing" xmlns:pic="{DRAWING}/picture" '
    f'xmlns:wps="{SHAPE}" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
STYLES = (
    '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Liberation Sans" w:hAnsi="Liberation Sans"/>'
    '<w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr></w:rPrDefault></w:docDefaults>'
    '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>'
)
SETTINGS = (
    '<w:compat><w:compatSetting w:name="compatibilityMode" '
    'w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>'
)
PAGE = (
    '<w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" '
    'w:header="720" w:footer="720" w:gutter="0"/>'
)
_ROOTS = {"header": "hdr", "footer": "ftr"}


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def _runs(pieces):
    return "".join(piece if re.match("<(w|mc):", piece) else run(piece) for piece in pieces)


def paragraph(*pieces, properties=""):
    """A piece is text, or XML such as a field."""
    return f"<w:p><w:pPr>{properties}</w:pPr>{_runs(pieces)}</w:p>"


def field(*code, shows="«stale»", properties=""):
    """A piece of its code is text, or another field."""
    start = f"<w:r><w:rPr>{properties}</w:rPr>"
    begin, separate, end = (
        f'{start}<w:fldChar w:fldCharType="{mark}"/></w:r>' for mark in ("begin", "separate", "end")
    )
    pieces = (
        piece
        if piece.startswith(("<w:", "</w:"))
        else f'{start}<w:instrText xml:space="preserve">{escape(piece)}</w:instrText></w:r>'
        for piece in code
    )
    return begin + "".join(pieces) + separate + run(shows, properties) + end


def merge(code, properties=""):
    return field(f" MERGEFIELD {code} ", shows=f"«{code.split()[0]}»", properties=properties)


def table(*rows, row_properties=""):
    """A row is a list of cells, and a cell is a piece of a paragraph or a whole one."""
    width = 9000 // len(rows[0])

    def cell(content):
        blocks = content if content.startswith(("<w:p>", "<w:tbl>")) else paragraph(content)
        return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>{blocks}</w:tc>'

    grid = f'<w:gridCol w:w="{width}"/>' * len(rows[0])
    content = "".join(
        f"<w:tr><w:trPr>{row_properties}</w:trPr>{''.join(map(cell, row))}</w:tr>" for row in rows
    )
    properties = '<w:tblW w:w="9000" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{content}</w:tbl>"


def picture(source='r:embed="picture"', description="Logo", side_emu=720000):
    size = f'cx="{side_emu}" cy="{side_emu}"'
    return (
        f'<w:r><w:drawing><wp:inline distT="0" distB="0" distL="0" distR="0"><wp:extent {size}/>'
        f'<wp:docPr id="1" name="Picture" descr="{description}"/><a:graphic>'
        f'<a:graphicData uri="{DRAWING}/picture"><pic:pic><pic:nvPicPr><pic:cNvPr id="1" name="Picture"/>'
        f"<pic:cNvPicPr/></pic:nvPicPr><pic:blipFill><a:blip {source}/><a:stretch><a:fillRect/></a:stretch>"
        f'</pic:blipFill><pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm>'
        '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr></pic:pic></a:graphicData></a:graphic>'
        "</wp:inline></w:drawing></w:r>"
    )


def text_box(content):
    """It is 5 cm wide and 1.5 cm high, in the middle of the page."""
    size = 'cx="1800000" cy="540000"'
    return (
        '<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wp:anchor distT="0" distB="0" '
        'distL="0" distR="0" simplePos="0" relativeHeight="1" behindDoc="0" locked="0" layoutInCell="1" '
        'allowOverlap="1"><wp:simplePos x="0" y="0"/><wp:positionH relativeFrom="page"><wp:posOffset>3000000'
        '</wp:posOffset></wp:positionH><wp:positionV relativeFrom="page"><wp:posOffset>5000000</wp:posOffset>'
        f'</wp:positionV><wp:extent {size}/><wp:wrapNone/><wp:docPr id="2" name="Box"/><a:graphic>'
        f'<a:graphicData uri="{SHAPE}"><wps:wsp><wps:cNvSpPr txBox="1"/><wps:spPr><a:xfrm>'
        f'<a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>'
        "</wps:spPr><wps:txbx>"
        f"<w:txbxContent>{content}</w:txbxContent></wps:txbx><wps:bodyPr><a:noAutofit/></wps:bodyPr>"
        "</wps:wsp></a:graphicData></a:graphic></wp:anchor></w:drawing></mc:Choice></mc:AlternateContent></w:r>"
    )


def footnotes(*texts):
    """Their ids count from 1."""
    separators = (
        f'<w:footnote w:type="{kind}" w:id="{key}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
        for key, kind in ((-1, "separator"), (0, "continuationSeparator"))
    )
    notes = (f'<w:footnote w:id="{key}">{paragraph(text)}</w:footnote>' for key, text in enumerate(texts, 1))
    return "".join([*separators, *notes])


def note_mark(key):
    return f'<w:r><w:footnoteReference w:id="{key}"/></w:r>'


def png(colour):
    content = io.BytesIO()
    Image.new("RGB", (40, 20), colour).save(content, "PNG")
    return content.getvalue()


def docx(*blocks, path="t.docx", page=PAGE, links=(), files=None, title="Test", **parts):
    """Writes a file. A block is text or XML. `parts` has the content of a header, of footnotes and so on.

    A link is an id, a kind and a target, which lies outside the file if it has a colon.
    """
    parts = {"styles": STYLES, "settings": SETTINGS} | parts
    body = "".join(
        block if re.match("<w:(p|tbl|sdt|altChunk)\\b", block) else paragraph(block) for block in blocks
    )
    references = "".join(
        f'<w:{kind}Reference w:type="default" r:id="{kind}"/>' for kind in _ROOTS if kind in parts
    )
    links = [*links, *((kind, kind, f"{kind}.xml") for kind in parts)]
    parts["document"] = f"<w:body>{body}<w:sectPr>{references}{page}</w:sectPr></w:body>"
    types = "".join(
        f'<Override PartName="/word/{kind}.xml" ContentType="application/vnd.openxmlformats-officedocument.'
        f'wordprocessingml.{kind.replace("document", "document.main")}+xml"/>'
        for kind in parts
    )
    contents = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        '<Default Extension="png" ContentType="image/png"/><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override '
        'PartName="/docProps/core.xml" '
        'ContentType="application/vnd.openxmlformats-package.core-properties+xml"/>'
        f"{types}</Types>",
        "_rels/.rels": _relationships(
            [("main", "officeDocument", "word/document.xml"), ("core", "core", "docProps/core.xml")]
        ).replace(f"{OFFICE}/core", f"{PACKAGE}/relationships/metadata/core-properties"),
        "docProps/core.xml": f'<cp:coreProperties xmlns:cp="{PACKAGE}/metadata/core-properties" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title></cp:coreProperties>',
        "word/_rels/document.xml.rels": _relationships(links),
    }
    for kind, content in parts.items():
        root = _ROOTS.get(kind, kind)
        contents[f"word/{kind}.xml"] = f"<w:{root} {NAMESPACES}>{content}</w:{root}>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{content}')
        for name, content in (files or {}).items():
            archive.writestr(name, content)
    return Path(path)


def _relationships(links):
    listed = "".join(
        f'<Relationship Id="{key}" Type="{OFFICE}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if ":" in target else "/>")
        for key, kind, target in links
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{listed}</Relationships>'
