"""A Word template reads a table's cells as the other kinds do, in its tags and in its merge fields."""

import zipfile
from xml.sax.saxutils import escape

import pytest
from offices import OFFICES, saved_by
from pdfs import files_in, text_of, write

import pressrun

OOXML = "http://schemas.openxmlformats.org"
PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Override PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="r" '
    f'Type="{OOXML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
    "</Relationships>",
}


def text(words):
    return f'<w:r><w:t xml:space="preserve">{escape(words)}</w:t></w:r>'


def field(code):
    instruction = escape(f" MERGEFIELD {code} ", {'"': "&quot;"})
    return f'<w:fldSimple w:instr="{instruction}">{text("x")}</w:fldSimple>'


def run(source, *paragraphs, **options):
    body = "".join(f"<w:p>{paragraph}</w:p>" for paragraph in paragraphs)
    document = (
        f'<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    )
    with zipfile.ZipFile("t.docx", "w") as package:
        for name, content in (PARTS | {"word/document.xml": document}).items():
            package.writestr(name, content)
    return pressrun.run(source, template="t.docx", out="out", name="{id}.pdf", workers=0, **options)


def shown():
    return [" ".join(text_of(pdf).split()) for _, pdf in sorted(files_in("out").items())]


@pytest.mark.parametrize("office", OFFICES)
def test_one_table_gives_the_same_documents_however_an_office_saves_it(office):
    assert run(
        saved_by(office)[0],
        text('{{ day | date("y-MM-dd", locale="en") }} {{ (amount | exact) * 2 }} {{ amount > 100 }}'),
        field(r'Day \@ "yyyy-MM-dd"'),
        field(r'Amount \# "0.00"'),
    ).ok
    assert shown() == [
        "2027-11-02 25000.00 True 2027-11-02 12500.00",
        "2027-01-31 -1961.00 False 2027-01-31 -980.50",
    ]


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (text('{{ amount | money("EUR") }}'), "1.234,00 €"),
        (text('{{ day | date("long") }}'), "3. Januar 2027"),
        (field(r'amount \# "#.##0,00"'), "1.234,00"),
        (field(r'day \@ "d. MMMM yyyy"'), "3. Januar 2027"),
    ],
    ids=["money", "date", "number picture", "date picture"],
)
def test_an_open_column_needs_the_locale_which_is_also_that_of_what_is_printed(paragraph, expected):
    source = write("in.csv", "id;day;amount\n1;03/01/2027;1.234\n")
    [failure] = run(source, paragraph).failures()
    assert "--locale" in failure.error_message
    assert run(source, paragraph, locale="de").ok
    assert shown() == [expected]


def test_cells_print_as_typed_under_any_spelling_of_their_column():
    write("customers.csv", "id;Post Code\n1;12.500\n")
    assert run(
        write("in.csv", "id;First Name;day\n1;Ada;03/01/2027\n"),
        *map(field, ("First_Name", "day", "customer.Post_Code")),
        text("{{ First_Name }} {{ customer.Post_Code }}"),
        tables={"customer": {"file": "customers.csv", "on": "id"}},
    ).ok
    assert shown() == ["Ada 03/01/2027 12.500 Ada 12.500"]
