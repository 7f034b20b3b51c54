"""Pictures and codes in a form's boxes, text fields and push buttons."""

from pathlib import Path

import pytest
from form_parts import Form, check_structure, ink, pages_of, picture, survey
from pdfs import write
from picture_parts import scanned
from pikepdf import Dictionary
from PIL import Image

import pressrun
from pressrun import RenderError
from pressrun.model.errors import TemplateError

PUSH, SQUARE = 1 << 16, (100, 100, 200, 200)
RED, BLUE, BLACK, WHITE = (255, 0, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255)
IBAN = "DE89370400440532013000"


def asset(name, colour):
    Path("assets").mkdir(exist_ok=True)
    Image.new("RGB", (20, 10), colour).save(f"assets/{name}")
    return name


def with_button(name="photo", **looks):
    form = Form().add("a")
    saved = Dictionary(N=form.pdf.make_stream(b"0 0 1 1 re f", BBox=[0, 0, 1, 1]))
    return form.add(name, SQUARE, "Btn", Ff=PUSH, AP=saved, MK=Dictionary(**looks))


def middle(pdf):
    return picture(pdf).getpixel((150, 150))


def test_a_button_takes_the_picture_of_its_name_and_otherwise_stays():
    template = with_button().template()
    pdf = template.render({"a": "", "photo": asset("red.png", RED)})
    check_structure(pdf)
    assert (middle(pdf), ink(pdf)) == (RED, (100, 125, 200, 175))
    assert middle(template.render({"a": "x"})) == BLACK
    assert middle(template.render({"a": "x", "photo": " "})) == WHITE
    assert not survey(template, {"a": "x"}).notes
    for name in ("lost.png", "../form.pdf", str(Path("assets/red.png").absolute())):
        with pytest.raises(RenderError, match=r"missing asset.*'photo'"):
            template.render({"a": "x", "photo": name})


def test_a_button_with_a_caption_takes_a_picture_only_if_it_is_given_a_pattern():
    form, record = with_button(CA="Choose"), {"a": "red", "photo": "none"}
    asset("red.png", RED)
    assert middle(form.template().render(record)) == BLACK
    assert middle(form.template(fields={"photo": "{a}.png"}).render(record)) == RED


def test_a_button_or_a_text_field_holds_a_code():
    payment = {"iban": IBAN, "name": "Shop", "amount": "{total}", "message": "Invoice {a}"}
    template = with_button().template(fields={"photo": {"type": "epc_qr", "payment": payment}})
    assert scanned(template.render({"a": 7, "total": 5})).endswith(f"Shop\n{IBAN}\nEUR5.00\n\n\nInvoice 7")
    with pytest.raises(RenderError, match="no field 'total'"):
        template.render({"a": 7})
    with pytest.raises(TemplateError, match="needs 'total'"):
        survey(template, {"a": 7, "totl": 5})
    pdf = Form().add("a").template(fields={"a": {"type": "code128"}}).render({"a": "INV-7"})
    assert (scanned(pdf), pages_of(pdf)) == ("INV-7", [[]])


def test_each_row_has_its_own_picture_and_a_repeated_one_is_stored_once():
    box = {"x": 100, "y": 100, "width": 100, "height": 50, "rows": 2, "type": "picture"}
    red, blue = asset("red.png", RED), asset("blue.png", BLUE)
    pdf = (
        Form()
        .template(boxes={"items.*.photo": box})
        .render({"items": [{"photo": each} for each in (red, blue, red)]})
    )
    places = ((0, 125), (0, 175), (1, 125), (1, 175))
    assert [picture(pdf, page).getpixel((150, y)) for page, y in places] == [RED, BLUE, RED, WHITE]
    assert pdf.count(b"/Subtype/Image") == 2


def test_a_changed_picture_outdates_its_own_document():
    write("in.csv", f"a,photo\n1,{asset('1.png', RED)}\n2,{asset('2.png', RED)}")
    job = {"template": with_button().template(), "out": "out", "name": "{a}.pdf", "workers": 0}
    assert pressrun.run("in.csv", **job).ok
    asset("2.png", BLUE)
    assert pressrun.run("in.csv", **job, overwrite=True).skipped_by_idempotency == 1
    assert [middle(Path(f"out/{n}.pdf").read_bytes()) for n in (1, 2)] == [RED, BLUE]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"type": "barcode"}, "none of text, picture, qr"),
        ({"type": "epc_qr"}, "take `payment`"),
        ({"type": "qr", "payment": {"iban": IBAN}}, "take `payment`"),
        ({"type": "swiss_qr", "payment": {"town": "Bern"}}, "'town', which is none of iban"),
    ],
)
def test_unusable_settings_are_refused(given, message):
    with pytest.raises(TemplateError, match=message):
        Form().add("a").template(fields={"a": given})
