"""Whatever an HTML template prints under a standard passes veraPDF, and the rest is refused."""

import io
import json
from importlib.resources import files
from pathlib import Path

import pikepdf
import pytest
from finishing import verapdf
from pdfs import svg, write
from PIL import Image

import pressrun
from pressrun.model.errors import FinishError
from pressrun.templates.kinds import TemplateSettings

EXAMPLE = files("pressrun") / "examples" / "invoice-html"
PAGE = """<!doctype html><html lang="{{ lang }}"><title>{{ title }}</title><body>{{ body | safe }}"""
HEAD = "<thead><tr><th>A<th>B</thead>"
ROW = "<tr><td>1<td>2"
LONG = "<p>" + "word " * 30 + "</p>"
SMALL = "<style>@page { size: 8cm 5cm; margin: 1cm }</style>"
BODIES = {
    "text": "<h1>A</h1><p>b <b>c</b> <u>d</u> <s>e</s> fi&shy;n<br>e&#8203;f&nbsp;g</p>"
    "<hr><h2>h</h2><pre>a\tb</pre>",
    "scripts": "<p>مرحبا بالعالم لا</p><p>नमस्ते किताब क्षत्रिय</p><p>e&#769; q&#803;&#769;</p>",
    "pictures": '<img src="a.png" alt="a"><img src="a.jpg" alt="b"><img src="a.svg" alt="c">',
    "decoration": '<p>a<img src="a.png" alt=""></p>',
    "backgrounds": '<p style="background: url(a.png), linear-gradient(red, transparent); border: 1px dashed; '
    'border-radius: 3px; outline: 1px solid">a</p><p style="background: url(a.svg)">b</p>',
    "page background": "<style>@page { background: url(a.png); border: 1px solid; marks: crop; bleed: 5mm } "
    "body { background: #eee }</style>a",
    "opacity": '<p>a</p><p style="opacity: .5">b</p><p>c</p>',
    "transform": '<p style="transform: rotate(9deg); color: #0008">b</p>',
    "links": '<p><a href="https://example.com">a <b>b</b></a> <a href="#x">c</a></p><p id="x">d</p>',
    "block link": '<a href="https://example.com" style="display: block"><p>a</p></a>',
    "picture link": '<a href="https://example.com"><img src="a.png" alt="a"></a>',
    "lists": "<ul><li>a<ol><li>b</ol><li><p>c</ul><dl><dt>a<dd>b</dl><ul style='list-style: none'><li>a</ul>",
    "loose item": "<li>a</li>",
    "text in list": "<ul>a<li>b</li><p>c</p></ul>",
    "inline list": "<ul><li style='display: inline'>a<li style='display: inline'>b</ul>",
    "table": f"<table style='border-collapse: collapse' border=1><caption>c</caption>{HEAD}{ROW}"
    "<tr><td colspan=2>3<tfoot><tr><td>4<td>5</table>",
    "long table": f"{SMALL}<table>{HEAD}{ROW * 9}</table>",
    "split row": f"{SMALL}<table>{HEAD}<tr><td>{LONG}<td>b</table>",
    "row span": f"<table>{HEAD}<tr><td rowspan=2>1<td>2<tr><td>3</table>",
    "layout table": f"<table>{ROW}</table>",
    "ragged table": f"<table>{HEAD}<tr><td>1</table>",
    "head alone": f"<table>{HEAD}</table>",
    "half headed": "<table><tr><th>a<td>b<tr><td>c<td>d</table>",
    "columns": f"<table><colgroup><col><col></colgroup>{HEAD}{ROW}</table>",
    "css table": "<div style='display: table'><div style='display: table-cell'>a</div></div>",
    "block cells": "<table><tr><td style='display: block'>a</table>",
    "flex and grid": "<div style='display: flex'><p>a<p>b</div><div style='display: grid'><p>a</div>"
    "<div style='columns: 2'>a b c</div><p style='position: absolute'>a</p>",
    "fixed": f"{SMALL}<p style='position: fixed; top: 0'>a</p>{LONG}",
    "running": "<style>@page { @top-left { content: element(a) } } div { position: running(a) }</style>"
    "<div><img src='a.png' alt='a'><a href='https://example.com'>a</a></div>b",
    "margin picture": "<style>@page { @top-left { content: url(a.png) } }</style>b",
    "generated": "<style>p::before { content: 'a' url(a.png) }</style><p>b</p>",
    "footnote": "<p>a<span style='float: footnote'>b</span></p>",
    "figure": "<figure><img src='a.png' alt='a'><figcaption>b</figcaption></figure>",
    "inline svg": "<svg width=40 height=20><title>a</title><text y=15 opacity='.5'>b</text></svg>",
    "svg without title": "<svg width=9 height=9><rect width=9 height=9 /></svg>",
    "object": "<object data='a.png'></object>",
    "no alt": '<img src="a.png">',
    "first heading": "<h2>a</h2>",
    "skipped heading": "<h1>a</h1><h3>b</h3>",
    "hidden": "<p style='visibility: hidden'>a<img src='a.png' alt='a'></p>b",
    "inputs": "<input value='a'><input type=checkbox checked><textarea>b</textarea>",
    "form": "<input name=a value='a' style='appearance: auto'>",
    "cmyk picture": '<img src="cmyk.jpg" alt="a">',
    "cmyk colour": "<p style='color: device-cmyk(0 1 1 0)'>a</p>",
    "lab colour": "<p style='color: lab(50 40 30)'>a</p>",
    "huge page": "<style>@page { size: 600cm }</style>a",
    "long link": f"<a href='https://example.com/{'a' * 33000}'>a</a>",
    "deep": "<div style='position: relative; z-index: 1'>" * 30 + "a",
    "byte order mark": "<p>a&#xfeff;b</p>",
    "metadata": "<meta name=author content='a&#1;'><meta name=keywords content='a,b'>"
    "<meta name=dcterms.created content='2027-01-02'><meta name=description content='é'>a",
    "empty": "",
    "faint box": '<div style="opacity: .5; background: red; height: 9px"></div>a',
    "faint picture": '<img style="opacity: .5" src="a.png" alt="a">',
    "corner": "<table><tr><td><th colspan=2>A<tr><th>b<td>1<td>2</table>",
    "headless cell": "<table><tr><td>a<th>b<tr><td>c<td>d</table>",
    "two heads": f"<table>{HEAD}{HEAD}{ROW}</table>",
    "empty table": "<table></table><table><tr></table><ul></ul>",
    "empty row": f"<table>{HEAD}<tr>{ROW}</table>",
    "span over pages": f"{SMALL}<table>{HEAD}<tr><td rowspan=9>1<td>2{'<tr><td>3' * 8}</table>",
    "nested table": f"<table>{HEAD}<tr><td><table>{ROW}</table><td><h1>a<p>b</p></h1></table>",
    "inline table": f"<table style='display: inline-table'>{ROW}</table>",
    "flex row": "<table><tr style='display: flex'><td>a<td>b</table>",
    "linked row": f"<a href='https://example.com'><table>{ROW}</table><ul><li>a</ul></a>",
    "long list": f"{SMALL}<ol><li>{LONG}<li style='list-style: inside'>a"
    "<li style='list-style: url(a.png)'>b</ol>",
    "tiny text": "<p style='font-size: .3px'>abc</p>",
    "small text": "<p style='font: italic bold 4px serif'>abc</p><p style='font-variant: small-caps'>d</p>",
    "far away": "<p style='position: absolute; left: 9e10px; border: 1px solid'>a</p>",
    "svg paint": "<svg width=40 height=20><title>a</title><linearGradient id=g><stop stop-opacity='.2'/>"
    "</linearGradient><rect width=9 height=9 fill='url(#g)'/><image href='a.png'/></svg>",
    "rules": "<div style='columns: 2; column-rule: 1px solid; border-image: url(a.png) 2; border-width: 2px; "
    "border-style: solid; box-shadow: 2px 2px 2px'>a<br>b</div><p>a<span style='background: red'>b</span>",
    "leader": "<style>p::after { content: leader('.') counter(page) } p::first-letter { color: red }"
    "</style><p>ab",
    "invisible marks": "<p>a&#x200d;b&#x202b;c&#x202c;&#x2060;&#xfe0f;</p><p>&#xfeff;&#x301;</p>",
}
NEVER = {"form", "metadata", "tiny text"}
NOT_ARCHIVAL = NEVER | {"cmyk picture", "cmyk colour", "huge page", "long link", "deep", "far away"}
NOT_ACCESSIBLE = NEVER | {
    *("decoration", "svg without title", "object", "no alt", "opacity", "faint picture"),
    *("first heading", "skipped heading", "loose item", "text in list", "block cells", "flex row"),
    *("ragged table", "empty row", "span over pages", "half headed", "headless cell"),
}
PROFILES = {"a-2b": "PDF/A-2b", "a-3b": "PDF/A-3b", "ua-1": "PDF/UA-1"}


def template(standard):
    Image.new("RGBA", (9, 9), "#f008").save("a.png")
    Image.new("RGB", (9, 9), "red").save("a.jpg")
    Image.new("CMYK", (9, 9)).save("cmyk.jpg")
    write("a.svg", svg("red"))
    write("t.html", '{% set pictures = ["a.png", "a.jpg", "a.svg", "cmyk.jpg"] %}' + PAGE)
    return pressrun.Template("t.html", TemplateSettings(standard=standard, check_visibility=False))


def test_each_document_is_valid_or_refused():
    records = (EXAMPLE / "invoices.jsonl").read_text(encoding="utf-8").splitlines()
    invoices = {"short": json.loads(records[0]), "long": json.loads(max(records, key=len))}
    invoices["no items"] = invoices["short"] | {"items": []}
    for standard in PROFILES:
        example = pressrun.Template(EXAMPLE / "invoice.html", TemplateSettings(standard=standard))
        for name, record in invoices.items():
            Path(f"{standard} invoice, {name}.pdf").write_bytes(example.render(record))
    for standard, expected in (("a-2b", NOT_ARCHIVAL), ("ua-1", NOT_ACCESSIBLE)):
        page, refused = template(standard), set()
        for name, body in BODIES.items():
            try:
                pdf = page.render({"lang": "en", "title": "T", "body": body})
            except FinishError:
                refused.add(name)
            else:
                Path(f"{standard} {name}.pdf").write_bytes(pdf)
        assert refused == expected
    paths = list(Path().glob("*.pdf"))
    verdicts = {
        name: {profile.lower(): broken for profile, broken in profiles.items()}
        for name, profiles in verapdf(paths).items()
    }
    assert verdicts == {path.name: {PROFILES[path.name[:4]].lower(): []} for path in paths}


@pytest.mark.parametrize(
    ("lang", "title", "body", "cause"),
    [
        ("en", " ", "a", "no title"),
        ("", "T", "a", "no valid language"),
        ("en_GB", "T", "a", "no valid language"),
        ("en", "T", BODIES["no alt"], "no alt text"),
    ],
)
def test_a_refusal_names_what_is_missing(lang, title, body, cause):
    with pytest.raises(FinishError, match=f"cannot be PDF/UA-1: .*{cause}"):
        template("ua-1").render({"lang": lang, "title": title, "body": body})


def test_no_standard_is_claimed_unasked():
    pdf = template(None).render({"lang": "en", "title": "T", "body": "a"})
    with pikepdf.open(io.BytesIO(pdf)) as document:
        assert "/Metadata" not in document.Root
