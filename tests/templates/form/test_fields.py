"""Each kind of field, and what becomes of the rest of the form."""

import io
from pathlib import Path

import pikepdf
import pytest
from form_parts import COMB, COMBO, EDITABLE, MULTILINE, RADIO, Form, check_structure, ink, pages_of, picture
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pikepdf import Dictionary, Name

from pressrun.model.errors import RenderError, TemplateError
from pressrun.templates.kinds import TemplateSettings
from pressrun.templates.template import Template

BOX = {"x": 20, "y": 30, "width": 200, "height": 20}


def test_text_stays_text():
    text = r"#1 $5 [6-7) <b> {{x}} \ )Tj"
    pdf = Form().add("a").template().render({"a": text})
    check_structure(pdf)
    assert pages_of(pdf) == [text.split()]


def test_alignment_size_and_colour():
    def drawn(**entries):
        return Form().add("a", (100, 200, 300, 260), **entries).template().render({"a": "HHH"})

    left, centre, right = (ink(drawn(Q=side)) for side in range(3))
    assert 102 <= left[0] <= 104 and abs(centre[0] + centre[2] - 400) <= 2 and 296 <= right[2] <= 298
    assert abs(left[1] + left[3] - 140) <= 2
    large = drawn(DA="1 0 0 rg /Helv 36 Tf")
    assert ink(large)[2] - 102 == pytest.approx(3 * (left[2] - 102), abs=4)
    assert (255, 0, 0) in {colour for _, colour in picture(large).getcolors()}
    automatic = ink(drawn(DA="/Helv 0 Tf"))
    assert 30 < automatic[3] - automatic[1] < 60


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("iWmÅgЖ-", min_size=1, max_size=14), min_size=1, max_size=25), st.booleans())
def test_text_is_whole_and_inside_its_box_or_else_refused(words, multiline):
    form = Form().add("a", (100, 200, 300, 245), Ff=MULTILINE * multiline, Q=len(words) % 3)
    words = [word.strip("-") or "i" for word in words]
    try:
        pdf = form.template().render({"a": " ".join(words)})
    except RenderError as error:
        assert "does not fit the field 'a' at 6 pt" in str(error) and len(" ".join(words)) > 30
        return
    left, top, right, bottom = ink(pdf)
    assert left >= 100 and right <= 300 and top >= 55 and bottom <= 100
    # PDFium reports a hyphen that ends a line as U+FFFE.
    assert "".join(pages_of(pdf)[0]).replace("\ufffe", "-") == "".join(words)


def test_the_minimum_size_is_a_setting():
    record = {"a": "W" * 25}
    assert pages_of(Form().add("a", (0, 0, 200, 20)).template().render(record))
    with pytest.raises(RenderError, match="at 10 pt"):
        Form().add("a", (0, 0, 200, 20)).template(min_size=10).render(record)


def test_lines_break_between_words_and_at_line_ends():
    template = Form().add("a", (20, 100, 120, 270), Ff=MULTILINE).template()
    pdf = template.render({"a": ["one", "several words that need wrapping"]})
    assert pages_of(pdf) == [["one", "several", "words", "that", "need", "wrapping"]]
    assert ink(pdf)[1] < 38 and 36 < ink(pdf)[3] - ink(pdf)[1] < 60
    assert template.render({"a": "one\r\nseveral words that need wrapping"}) == pdf


def test_a_comb_has_a_cell_for_each_character_and_a_maximum_length():
    template = Form().add("a", (100, 200, 300, 220), Ff=COMB, MaxLen=5).template()
    left, _, right, _ = ink(template.render({"a": "HHHHH"}))
    assert abs(left - 116) <= 2 and abs(right - 284) <= 2
    with pytest.raises(RenderError, match="at most 5 characters"):
        template.render({"a": "123456"})


def test_a_huge_text_is_refused_at_once():
    with pytest.raises(RenderError, match="at most 20,000"):
        Form().add("a", Ff=MULTILINE).template().render({"a": "word " * 1_000_000})


@pytest.mark.parametrize("has_appearance", [True, False])
def test_a_check_box(has_appearance):
    form = Form()
    template = form.add(
        "a", (20, 20, 40, 40), "Btn", **({"AP": form.states("Ja")} if has_appearance else {})
    ).template()
    assert all(ink(template.render({"a": value})) for value in (True, "yes", "X", 1, "TRUE", "WAHR"))
    assert not any(ink(template.render({"a": value})) for value in (False, "no", 0, "Off", "FAUX"))
    with pytest.raises(RenderError, match="takes true or false"):
        template.render({"a": "perhaps"})


def test_a_radio_group_shows_one_button():
    form = Form()
    group = form.group("size", "Btn", Ff=RADIO, V=Name("/0"), Opt=["small", "groß"])
    form.add(group, (20, 20, 40, 40), AP=form.states("0")).add(group, (60, 20, 80, 40), AP=form.states("1"))
    template = form.template()
    assert ink(template.render({"size": "Groß"})) == (60, 260, 80, 280)
    assert ink(template.render({"size": "small"})) == (20, 260, 40, 280)
    with pytest.raises(RenderError, match="one of small, groß"):
        template.render({"size": "huge"})


def test_a_choice_shows_the_label_of_its_value():
    options = [["de", "Germany"], "France"]
    template = Form().add("a", kind="Ch", Ff=COMBO, Opt=options).template()
    assert [pages_of(template.render({"a": each})) for each in ("de", "germany")] == [[["Germany"]]] * 2
    with pytest.raises(RenderError, match="one of de, France"):
        template.render({"a": "Peru"})
    editable = Form().add("a", kind="Ch", Ff=COMBO | EDITABLE, Opt=options).template()
    assert pages_of(editable.render({"a": "Peru"})) == [["Peru"]]
    several = Form().add("a", (20, 20, 200, 80), "Ch", Opt=options).template()
    assert pages_of(several.render({"a": ["de", "France"]})) == [["Germany", "France"]]


def test_one_field_on_several_pages():
    form = Form(3)
    group = form.group("a")
    assert pages_of(form.add(group).add(group, page=2).template().render({"a": "x"})) == [["x"], [], ["x"]]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_text_is_upright_on_a_rotated_and_cropped_page(turn):
    def turned(degrees):
        form = Form()
        form.pdf.pages[0].Rotate, form.pdf.pages[0].CropBox = degrees, [10, 20, 390, 290]
        return form

    def corner(pdf):
        return picture(pdf).crop((0, 0, 260, 100)).convert("L").point(lambda level: 255 * (level < 128))

    upright = corner(turned(0).template(boxes={"a": BOX | {"size": 12}}).render({"a": "L.."}))
    assert corner(turned(turn).template(boxes={"a": BOX | {"size": 12}}).render({"a": "L.."})) == upright
    rect = {0: (28, 240, 230, 260), 90: (40, 38, 60, 240), 180: (170, 50, 372, 70), 270: (340, 70, 360, 272)}
    assert (
        corner(turned(turn).add("a", rect[turn], MK=Dictionary(R=turn)).template().render({"a": "L.."}))
        == upright
    )


@pytest.mark.parametrize(
    "rest", [b"3 Tr q", b"/Q BMC EMC", b"3 Tr BT (Qty) Tj ET", b"3 Tr BT ((a) Q) Tj ET", b"% Q"]
)
def test_a_page_that_leaves_its_state_changed_does_not_move_the_text(rest):
    form = Form().add("a")
    wanted = ink(form.template().render({"a": "x"}))
    form.pdf.pages[0].Contents = form.pdf.make_stream(b"2 0 0 2 0 0 cm q " + rest)
    assert ink(form.template().render({"a": "x"})) == wanted


def test_a_frame_stays():
    form = Form().add("a", (100, 100, 200, 120), MK=Dictionary(BC=[0, 0, 1], BG=[1, 1, 0]))
    page = picture(form.template().render({"a": "x"}))
    assert (page.getpixel((150, 180)), page.getpixel((150, 190))) == ((0, 0, 255), (255, 255, 0))


def test_the_result_is_flat_and_links_survive_on_every_copy():
    form = Form().slots(range(1)).add("a", V="stale")
    root, page = form.pdf.Root, form.pdf.pages[0]
    script = Dictionary(S=Name.JavaScript, JS="app.alert(1)")
    root.AcroForm.XFA = form.pdf.make_stream(b"<xdp/>")
    root.Perms, root.OpenAction, page.AA = Dictionary(UR3=Dictionary()), script, Dictionary(O=script)
    root.Names = Dictionary(JavaScript=Dictionary(Names=["a", script]))
    root.StructTreeRoot = Dictionary(K=Dictionary(Type=Name.OBJR, Obj=page.Annots[0]))
    visit = Dictionary(S=Name.URI, URI="https://shop.example/", Next=script)
    for entries in ({"A": visit}, {"Dest": [page.obj, Name.Fit]}, {"A": script}):
        page.Annots.append(
            form.pdf.make_indirect(Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], **entries))
        )
    pdf = form.template(optional=["*price"]).render({"a": "x", "items": [{"what": 1}, {"what": 2}]})
    check_structure(pdf)
    with pikepdf.open(io.BytesIO(pdf)) as filled:
        everything = b"".join(each.unparse(True) for each in filled.objects if isinstance(each, Dictionary))
        for gone in (b"Widget", b"AcroForm", b"XFA", b"JavaScript", b"Perms", b"stale"):
            assert gone not in everything
        assert [page.Annots[0].A.URI for page in filled.pages] == ["https://shop.example/"] * 2
        assert [page.Annots[1].Dest[0].objgen for page in filled.pages] == [filled.pages[0].objgen] * 2


def test_a_filled_form_can_be_the_base_of_another():
    Path("once.pdf").write_bytes(Form().add("a", (20, 20, 200, 40)).template().render({"a": "first"}))
    pdf = Template("once.pdf", TemplateSettings(form={"boxes": {"a": BOX}})).render({"a": "next"})
    assert sorted(pages_of(pdf)[0]) == ["first", "next"]


@pytest.mark.parametrize("revision", [3, 4, 6])
def test_an_encrypted_form_is_filled_if_it_opens_and_allows_that(revision):
    def saved(user="", **rights):
        form = Form().add("a")
        form.pdf.pages[0].Contents = form.pdf.make_stream(b"0 0 10 10 re f")
        allow = pikepdf.Permissions(**dict.fromkeys(pikepdf.Permissions._fields, False) | rights)
        is_new = revision > 3
        lock = pikepdf.Encryption(owner="x", user=user, R=revision, allow=allow, aes=is_new, metadata=is_new)
        form.pdf.save("form.pdf", encryption=lock)
        return Template("form.pdf")

    for right in ("modify_form", "modify_annotation"):
        pdf = saved(**{right: True}).render({"a": "x"})
        check_structure(pdf)
        assert pages_of(pdf) == [["x"]] and ink(pdf)[::3] == (0, 300) and b"/Encrypt" not in pdf
    with pytest.raises(TemplateError, match="does not allow filling"):
        saved(print_highres=True)
    with pytest.raises(TemplateError, match="needs a password"):
        saved("secret", modify_form=True)


def test_other_unusable_forms_are_refused():
    with pytest.raises(TemplateError, match=r"no fields to fill.*form\.boxes"):
        Form().template()
    dynamic = Form()
    dynamic.pdf.Root.AcroForm.XFA = dynamic.pdf.make_stream(b"<xdp/>")
    with pytest.raises(TemplateError, match="XFA-only"):
        dynamic.template()
    Form().add("a").template()
    with pytest.raises(TemplateError, match="cannot be made to meet ua-1"):
        Template("form.pdf", TemplateSettings(standard="ua-1"))
    Path("form.pdf").write_bytes(b"no PDF")
    with pytest.raises(TemplateError, match="not a readable PDF"):
        Template("form.pdf")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"minsize": 3}, "unknown field `minsize`"),
        ({"fields": {"nmae": "{a}"}}, "Did you mean 'name'"),
        ({"fields": {"name": "{a"}}, "is not a pattern"),
        ({"last_page": ["total"]}, "no field of the form"),
        ({"last_page": ["items.*"]}, "rows would be lost"),
        ({"boxes": {"b": {"x": 1}}}, "the box 'b'.*missing required field"),
        ({"boxes": {"b": BOX | {"page": 2}}}, "ends at page 1"),
        ({"boxes": {"b": BOX}, "unit": "mm"}, "leaves the page"),
        ({"boxes": {"b": BOX | {"rows": 2}}}, "go together"),
        ({"boxes": {"b": BOX | {"font": "No Such Sans"}}}, "not in fonts/"),
        ({"boxes": {"name": BOX}}, "rename it"),
    ],
)
def test_unusable_settings_are_refused(table, message):
    with pytest.raises(TemplateError, match=message):
        Form().add("name").slots(range(1)).template(**table)


def test_settings_count_towards_the_identity_and_their_order_does_not():
    Form().add("a").add("b").template()

    def digest(**table):
        return Template("form.pdf", TemplateSettings(form=table)).identify("").digest

    assert digest(fields={"a": "{x}", "b": "{y}"}) == digest(fields={"b": "{y}", "a": "{x}"})
    assert len({digest(), digest(min_size=7), digest(fields={"a": "{x}"}), digest(boxes={"c": BOX})}) == 4


def test_no_field_takes_on_the_style_of_the_one_before():
    styles = ["/Helv 10 Tf 0 g", "/HeBo 20 Tf 1 0 0 rg", "/Helv 10 Tf 0 g", "/Helv 9 Tf 0 0 1 rg"] * 2
    form = Form(2)
    for at, style in enumerate(styles):
        form.add(f"f{at}", (20, 270 - 30 * at, 200, 295 - 30 * at), DA=style)
    template = form.add("again", page=1, DA=styles[-1]).template(optional=["*"])
    whole = template.render({f"f{at}": "Text" for at in range(len(styles))} | {"again": "Text"})
    for at in range(len(styles)):
        strip = (0, 5 + 30 * at, 400, 30 + 30 * at)
        assert picture(whole).crop(strip) == picture(template.render({f"f{at}": "Text"})).crop(strip)
    assert picture(whole, 1) == picture(template.render({"again": "Text"}), 1)
