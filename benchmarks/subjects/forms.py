"""PDF forms, against the fastest other way to the same document."""

import random
import shutil
from contextlib import closing, nullcontext

import pikepdf
import pypdfium2
import zxingcpp
from checking import check_count, document, sample, showing
from form_design import write_form
from inputs import EXAMPLES, other_libraries, prepare_invoices, write_unhinted_fonts
from invoices import TOWNS, TRADES
from racing import pressrun_run, program
from reporting import ratio_to_each

SUMS = [f"amount_{number}" for number in range(1, 17)]
NAMES = ["number", "company", "street", "town", "reference", "period", "paid", "account", *SUMS]
SYLLABLES = [
    "al",
    "bro",
    "chi",
    "dé",
    "fen",
    "gus",
    "hav",
    "jo",
    "kly",
    "mü",
    "nor",
    "quex",
    "pi",
    "tow",
    "za",
]


def statements(count, seed):
    """Made-up words vary the letters, so that few documents could share a font subset."""
    rng = random.Random(seed)
    for index in range(1, count + 1):
        company, street = ("".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(2))
        yield {
            "number": f"S-{index:06}",
            "company": f"Example {company} {rng.choice(TRADES)}",
            "street": f"{rng.randint(1, 180)} {street} Street",
            "town": rng.choice(TOWNS),
            "reference": f"{rng.getrandbits(40):010X}",
            "period": "January 2027",
            "paid": f"2027-01-{rng.randint(1, 28):02}",
            "account": f"GB00 EXAM {rng.randint(0, 9999):04} {rng.randint(0, 9999):04}",
        } | {name: f"{rng.randint(0, 999_999) / 100:,.2f}" for name in SUMS}


def fields(bench):
    """20,000 forms of 24 fields, against Typst over the base PDF and against pikepdf."""
    records = list(statements(bench.documents or 20_000, bench.seed))
    bench.write_records(records)
    write_form(bench.folder, NAMES)
    write_unhinted_fonts(bench.folder / "fonts")
    contenders = {
        "Typst over the base": program("pools", "typst.warm", "sys.inputs.typ"),
        "warm Typst, record in a file": program("pools", "typst.warm_with_file", "data.json.typ"),
        "pikepdf fill and flatten": program("pools", "pikepdf.fill", "form.pdf"),
        "pressrun run": pressrun_run("form.pdf"),
    }
    ratio_to_each(bench.race(contenders, len(records), showing(records, dict.values)), "pressrun run", 4)


def line_items(bench):
    """5,000 invoices from the example form, against the plain invoice in Typst, fullbleed and ReportLab."""
    count = bench.documents or 5000
    check = prepare_invoices(bench, count, "plain")
    shutil.copy(EXAMPLES / "invoice-form/invoice.pdf", bench.folder)

    def beside_its_settings(place):
        shutil.copy(EXAMPLES / "invoice-form/pressrun.toml", place)
        return nullcontext((pressrun_run("invoice.pdf"), {}))

    contenders = {
        "warm Typst pool": program("pools", "typst.warm", "sys.inputs.typ"),
        "warm Typst, record in a file": program("pools", "typst.warm_with_file", "data.json.typ"),
        **other_libraries(bench),
        "pressrun run": beside_its_settings,
    }
    ratio_to_each(bench.race(contenders, count, check), "pressrun run", 4)


def codes(bench):
    """5,000 pages with a QR code and a Code 128, against ReportLab with its own encoders and with ours."""
    numbers = [f"L-{index:06}" for index in range(bench.documents or 5000)]
    records = [{"number": number, "link": f"https://shop.example/track/{number}"} for number in numbers]
    bench.write_records(records)
    with pikepdf.new() as blank:
        blank.add_blank_page(page_size=(300, 200))
        blank.save(bench.folder / "label.pdf")

    def beside_its_settings(place):
        (place / "pressrun.toml").write_text(
            '[form.boxes]\nlink = { x = 20, y = 20, width = 90, height = 90, type = "qr" }\n'
            'number = { x = 20, y = 140, width = 180, height = 40, type = "code128" }\n'
        )
        return nullcontext((pressrun_run("label.pdf"), {}))

    def check(place):
        check_count(place, len(records))
        for record in sample(records):
            with closing(pypdfium2.PdfDocument(document(place, record))) as pages:
                read = {code.text for code in zxingcpp.read_barcodes(pages[0].render(4).to_pil())}
            assert read == set(record.values()), f"{record['number']} reads as {read}"

    contenders = {
        "ReportLab": program("pools", "reportlab.label"),
        "ReportLab with zxing-cpp": program("pools", "reportlab.label_with_zxing"),
        "pressrun run": beside_its_settings,
    }
    ratio_to_each(bench.race(contenders, len(records), check), "pressrun run", 2)
