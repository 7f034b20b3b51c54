"""Photos are upright, of print resolution and without metadata, in every kind of template."""

import io
import struct
import zlib
from pathlib import Path

import pikepdf
import pytest
from form_parts import picture
from pdfs import write
from picture_parts import KINDS, SECRET, STORED, photo, template
from PIL import Image, ImageCms, ImageOps
from word_files import docx, paragraph
from word_files import picture as inserted

from pressrun import RenderError, Template
from pressrun.model.errors import TemplateError
from pressrun.pdf import photos
from pressrun.templates.kinds import TemplateSettings


def images_in(pdf):
    with pikepdf.open(io.BytesIO(pdf)) as document:
        streams = [each for each in document.objects if isinstance(each, pikepdf.Stream)]
        return [
            (int(each.Width), int(each.Height), each.read_raw_bytes()) for each in streams if "/Width" in each
        ]


def check_upright(page):
    shown = page.crop(ImageOps.invert(page).getbbox())
    assert shown.width / shown.height == pytest.approx(1.5, abs=0.06)
    corners = [shown.getpixel((shown.width * x // 4, shown.height * y // 4)) for y in (1, 3) for x in (1, 3)]
    assert [red > blue for red, _, blue in corners] == [True, False, False, False]


@pytest.mark.parametrize("kind", KINDS)
def test_a_photo_is_upright_scaled_down_and_without_metadata(kind):
    made = template(kind, ("picture", "a", 50.8))
    names = [
        photo("a.jpg"),
        photo("b.jpg", orientation=7),
        photo("c.png", mode="RGBA"),
        photo("d.jpg", (150, 100), 1),
    ]
    for name in names:
        pdf = made.render({"a": name})
        check_upright(picture(pdf))
        for width, height, content in images_in(pdf):
            assert max(width, height) == (150 if name == "d.jpg" else pytest.approx(600, abs=3)), name
            assert SECRET not in content and b"Exif" not in content
        assert SECRET not in pdf and made.render({"a": name}) == pdf


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "tiff", "webp"])
def test_every_orientation_and_format(orientation, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    content = Path("assets", photo(f"a.{suffix}", (150, 100), orientation, icc_profile=profile)).read_bytes()
    assert photos.measure(content, "")[:2] == (150, 100)
    printed = Image.open(io.BytesIO(photos.for_print(content, "", 14.4, 9.6)))
    assert printed.size == (60, 40) and not printed.getexif()
    check_upright(printed.convert("RGB"))


@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "CMYK"), ("a.gif", "P"), ("a.bmp", "RGB"), ("a.png", "P")]
)
def test_a_form_takes_other_colours_and_formats(name, mode):
    check_upright(
        picture(template("form", ("picture", "a", 20)).render({"a": photo(name, (600, 400), 1, mode)}))
    )


def test_sixteen_bits_of_grey_stay_grey():
    Image.new("I;16", (4, 4), 0x8000).save(file := io.BytesIO(), "PNG")
    assert Image.open(io.BytesIO(photos.for_print(file.getvalue(), "", 9, 9))).getpixel((0, 0)) in (127, 128)


def test_the_largest_use_of_a_picture_decides_its_resolution():
    photo("a.jpg", orientation=1)
    tiled = '<div style="height: 1in; background: url(assets/a.jpg) 0 0 / 3in"></div>'
    turned = (
        '<div style="opacity: .9; transform: scale(1.5)"><img src="assets/a.jpg" style="width: 2in"></div>'
    )
    for large in (tiled, turned):
        pdf = Template(
            write("t.html", f'<img src="assets/a.jpg" style="width: 1in">{large}{{{{ a }}}}')
        ).render({"a": 1})
        assert [width for width, *_ in images_in(pdf)] == [pytest.approx(900, abs=2)]


def claiming(side):
    """A PNG file with no pixels, so that decoding it would fail in another way."""
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT")
    packed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_too_many_pixels_are_refused_before_decoding_and_so_is_damage(kind):
    cut = Path("assets", photo("cut.jpg"))
    cut.write_bytes(cut.read_bytes()[:3000])
    made = template(kind, ("picture", "a", 30))
    for side in (9_000, 10_000, 60_000):
        Path(f"assets/{side}.png").write_bytes(claiming(side))
        with pytest.raises(RenderError, match="more than 80,000,000 pixels"):
            made.render({"a": f"{side}.png"})
    with pytest.raises(RenderError):
        made.render({"a": "cut.jpg"})


def test_a_templates_own_picture_is_held_to_the_limit_too():
    Path("logo.png").write_bytes(claiming(9_000))
    with pytest.raises(TemplateError, match="more than 80,000,000 pixels"):
        Template(write("t.typ", '#image("logo.png")'))
    with pytest.raises(TemplateError, match="more than 80,000,000 pixels"):
        Template(docx("{{ a }}", files={"word/media/logo.png": claiming(9_000)}))


@pytest.mark.parametrize("engine", ["auto", "libreoffice"])
def test_a_photo_within_a_word_file_loses_its_metadata_too(engine):
    files = {"word/media/a.png": Path("assets", photo("a.jpg", (150, 150), 1)).read_bytes()}
    file = docx("{{ a }}", paragraph(inserted()), links=[("picture", "image", "media/a.png")], files=files)
    pdf = Template(file, TemplateSettings(word={"engine": engine})).render({"a": "x"})
    assert images_in(pdf) and not any(SECRET in content for *_, content in images_in(pdf))
