"""Control characters, line breaks, float noise and the date come out alike in HTML and Typst."""

import datetime
import io
import time
from concurrent.futures import ThreadPoolExecutor

import pikepdf
import pytest
from pdfs import text_of, write

import pressrun

TYPST = '#import "pressrun.typ": money, number\n#let r = json("data.json")\n'


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("t.typ", TYPST + "#r.a"),
        ("t.typ", TYPST + "#set page(footer: r.a)"),
        ("t.html", "{{ a }}"),
        ("t.html", "<p><b></b>{{ a | e }}"),
        ("t.html", '<div style="display: flex">{{ a }}</div>'),
        ("t.html", '<p style="white-space: pre-line">{{ a }}'),
        ("t.html", '{{ a | e | replace("\\n", "<br>\\n" | safe) }}'),
        ("t.html", "{% macro show(text) %}\n<i>\n{{ text }}\n</i>{% endmacro %}{{ show(a) }}"),
    ],
)
def test_a_control_character_is_a_space_and_a_line_break_breaks(name, source):
    template = pressrun.Template(write(name, source))
    assert text_of(template.render({"a": "a\tb\0c\x1bd\x7fe\x9ff"})).strip() == "a b c d e f"
    assert text_of(template.render({"a": "<a>\ntwo"})).strip() == "<a>\ntwo"
    if "replace" not in source:
        for line_break in ("\r\n", "\r", "\v", "\x85", "\N{LINE SEPARATOR}"):
            assert text_of(template.render({"a": f"one{line_break}two"})).strip() == "one\ntwo"


def test_a_templates_code_gets_the_value_as_it_is():
    typst = pressrun.Template(write("t.typ", TYPST + '#r.a.split("\\t").len()\n#r.b'))
    assert text_of(typst.render({"a": "1\t2\t3", "b": "parts"})) == "3 parts"
    with pytest.raises(pressrun.RenderError, match=r"t.typ:4"):
        typst.render({"a": "\t"})
    assert (
        text_of(pressrun.Template(write("t.html", '{{ a.split("\\v") | length }}')).render({"a": "1\v2"}))
        == "2"
    )


def test_a_line_break_is_a_space_where_html_has_no_lines():
    source = (
        '<title>{{ a }}</title><style>@page { @top-left { content: "{{ a }}" } }</style>'
        '<svg width="99" height="30"><text y="20">{{ a }}</text></svg>'
    )
    pdf = pressrun.Template(write("t.html", source)).render({"a": "a\vb\x01c"})
    assert text_of(pdf) == "a b c\na b c"
    with pikepdf.open(io.BytesIO(pdf)) as document:
        assert str(document.docinfo.Title).split() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("t.typ", TYPST + '#money(r.a, "GBP", "en_GB", rounded: false) #number(r.a, "en")'),
        ("t.html", '<html lang="en-GB">{{ a | money("GBP", rounded=false) }} {{ a | number }}'),
    ],
)
def test_what_float_arithmetic_leaves_of_a_zero_is_zero(name, source):
    template = pressrun.Template(write(name, source))
    for value in (0.3 - (0.1 + 0.2), -5.5e-17, "-5.55111512312578E-17", 5e-324, -0.0):
        assert text_of(template.render({"a": value})) == "£0.00 0"
    assert text_of(template.render({"a": 2.5e-7})) == "£0.00000025 0.00000025"


@pytest.mark.parametrize("zone", ["AAA+12", "UTC0", "AAA-12", "AAA-14"])
def test_today_is_the_same_in_every_time_zone(zone, monkeypatch):
    template = pressrun.Template(
        write("t.typ", TYPST + "#datetime.today().display() #datetime.today(offset: 0).day()")
    )
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        # In a thread of its own, since Typst's clock keeps each thread's zone for a second.
        with ThreadPoolExecutor() as thread:
            pdf = thread.submit(template.render, {}, date=datetime.date(2027, 1, 31))
    time.tzset()
    assert text_of(pdf.result()) == "2027-01-31 31"
