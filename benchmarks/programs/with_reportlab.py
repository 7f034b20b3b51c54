"""A peer that draws the plain invoice, or a label, straight on a canvas, which is ReportLab's fastest way."""

import re
from functools import cache

from reportlab import rl_config
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

LEFT, RIGHT, TOP, ROW = 57, 538, 785, 18
LEADING, BOTTOM, DESCRIPTION_WIDTH = 14, 57, 245
LOGO = [
    ("#17454f", [(0, 0), (48, 0), (48, 48), (0, 48)]),
    ("#ffffff", [(10, 36), (10, 19), (24, 11), (24, 28)]),
    ("#e3a857", [(24, 28), (24, 11), (38, 19), (38, 36)]),
    ("#7fb3b8", [(10, 36), (24, 28), (38, 36)]),
]
ROWS_ON_FIRST_PAGE, ROWS_ON_LATER_PAGES = 29, 38


def draw_heading(canvas, record, title="Invoice"):
    for colour, corners in LOGO:
        path = canvas.beginPath()
        for index, (x, y) in enumerate(corners):
            (path.lineTo if index else path.moveTo)(LEFT + x, TOP - y)
        canvas.setFillColor(colour)
        canvas.drawPath(path, stroke=0, fill=1)
    canvas.setFillColor("#000000")
    canvas.setFont("Bold", 18)
    canvas.drawRightString(RIGHT, TOP - 18, f"{title} {record['number']}")
    text = canvas.beginText(LEFT, TOP - 70)
    text.setFont("Regular", 10, 14)
    text.textLines(["Example Paper & Print Ltd", record["customer"]["name"], *record["customer"]["address"]])
    text.textLine(f"Issued {record['issued']}, due {record['due']}, order {record['order']}")
    canvas.drawText(text)


def draw_rows(canvas, top, font, rows):
    canvas.setFont(font, 10)
    for index, (description, *numbers) in enumerate(rows):
        y = top - ROW * index
        canvas.drawString(LEFT, y, description)
        for x, number in zip((RIGHT - 150, RIGHT - 75, RIGHT), numbers, strict=True):
            canvas.drawRightString(x, y, number)
        canvas.line(LEFT, y - 5, RIGHT, y - 5)


def rows_of(record):
    rows = [
        (item["description"], str(item["quantity"]), f"£{item['unit_price']}", f"£{item['amount']}")
        for item in record["items"]
    ]
    return rows + [(label, "", "", f"£{record[label.lower()]}") for label in ("Subtotal", "VAT", "Total")]


def make(_, record):
    rows = rows_of(record)
    later = range(ROWS_ON_FIRST_PAGE, len(rows), ROWS_ON_LATER_PAGES)
    pages = [rows[:ROWS_ON_FIRST_PAGE], *(rows[at : at + ROWS_ON_LATER_PAGES] for at in later)]
    canvas = Canvas(None, initialFontName="Regular")
    draw_heading(canvas, record)
    for number, page in enumerate(pages, 1):
        top = TOP - 170 if number == 1 else TOP
        draw_rows(canvas, top, "Bold", [("Description", "Quantity", "Unit price", "Amount")])
        draw_rows(canvas, top - ROW, "Regular", page)
        canvas.drawString(LEFT, 34, f"Page {number} of {len(pages)}")
        canvas.showPage()
    return canvas.getpdfdata()


def invoice(fonts):
    rl_config.useA85 = 0  # Binary streams are smaller and quicker.
    for style in ("Regular", "Bold"):
        registerFont(TTFont(style, f"{fonts}/LiberationSans-{style}.ttf"))
    return make


def flowing(fonts, kind):
    """The twin of a Word design. Its text wraps, and text that has no field is wrapped only once."""
    from prose import PROSE

    invoice(fonts)
    wrap_fixed = cache(simpleSplit)

    def blocks_of(record):
        """Each has its lines, the figures beside them, and the space below."""
        if kind == "invoice":
            return [
                (simpleSplit(text, "Regular", 10, DESCRIPTION_WIDTH), rest, 5)
                for text, *rest in rows_of(record)
            ]
        return [
            (
                (simpleSplit if "{" in text else wrap_fixed)(
                    text.format_map(record), "Regular", 10, RIGHT - LEFT
                ),
                (),
                7,
            )
            for text in PROSE[kind]
        ]

    def make_flowing(_, record):
        heading = ROW * (kind == "invoice")
        pages, y = [[]], TOP - 170 - heading
        for lines, figures, space in blocks_of(record):
            if y - LEADING * (len(lines) - 1) < BOTTOM:
                pages.append([])
                y = TOP - 10 - heading
            pages[-1].append((y, lines, figures))
            y -= LEADING * len(lines) + space
        canvas = Canvas(None, initialFontName="Regular")
        draw_heading(canvas, record, kind.title())
        for number, page in enumerate(pages, 1):
            if heading:
                draw_rows(
                    canvas, page[0][0] + ROW, "Bold", [("Description", "Quantity", "Unit price", "Amount")]
                )
            canvas.setFont("Regular", 10, LEADING)
            text = canvas.beginText()
            for y, lines, figures in page:
                text.setTextOrigin(LEFT, y)
                text.textLines(lines)
                if figures:
                    for x, figure in zip((RIGHT - 150, RIGHT - 75, RIGHT), figures, strict=True):
                        canvas.drawRightString(x, y, figure)
                    rule = y - LEADING * (len(lines) - 1) - 5
                    canvas.line(LEFT, rule, RIGHT, rule)
            canvas.drawText(text)
            canvas.drawString(LEFT, 34, f"Page {number} of {len(pages)}")
            canvas.showPage()
        return canvas.getpdfdata()

    return make_flowing


def label():
    from reportlab.graphics.barcode.code128 import Code128
    from reportlab.graphics.barcode.qr import QrCode

    rl_config.useA85 = 0

    def make_label(_, record):
        canvas = Canvas(None, pagesize=(300, 200))
        QrCode(record["link"], width=90, height=90, qrLevel="M").drawOn(canvas, 20, 90)
        Code128(record["number"], barWidth=1.4, barHeight=40).drawOn(canvas, 20, 20)
        return canvas.getpdfdata()

    return make_label


def label_with_zxing():
    from zxingcpp import BarcodeFormat, create_barcode

    rl_config.useA85 = 0

    def draw(canvas, code, rows, x, y, width, height):
        image = code.to_image()
        (_, count), pixels = image.shape, bytes(memoryview(image))
        rows = rows or count
        runs = "".join(
            f"{run.start()} {row} {len(run[0])} 1 re "
            for row in range(rows)
            for run in re.finditer(b"\x00+", pixels[row * count : (row + 1) * count])
        )
        canvas.addLiteral(f"q {width / count:.4f} 0 0 {-height / rows:.4f} {x} {y + height} cm {runs}f Q")

    def make_label(_, record):
        canvas = Canvas(None, pagesize=(300, 200))
        draw(canvas, create_barcode(record["link"], BarcodeFormat.QRCode, ec_level="M"), None, 20, 90, 90, 90)
        draw(canvas, create_barcode(record["number"], BarcodeFormat.Code128), 1, 20, 20, 180, 40)
        return canvas.getpdfdata()

    return make_label
