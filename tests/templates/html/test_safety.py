"""A record's text stays text, and reaches no file or host that the template was not given."""

import io
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pikepdf
import pytest
import tinycss2
import tinyhtml5
from hypothesis import given
from hypothesis import strategies as st
from pdfs import svg, text_of, write

from pressrun.model.errors import RenderError
from pressrun.templates.jinja.environment import Jinja
from templates.html.test_html import BARE_PAGE, RED, corner, template

PIECES = [*"\"'<>&;:{}()\\/#?%= \na1é", "</style>", "*/", "-->", "url(", "{{x}}", "&lt;", "\\22"]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
IMAGE = BARE_PAGE + '<img style="display: block" src="{{ url }}">'


def filler(source, **others):
    jinja = Jinja("t.html", {"t.html": source, **others})
    jinja.compile_all()
    return lambda text: tinyhtml5.parse(jinja.fill({"a": text}, date.min), namespace_html_elements=False)


def css_texts(css):
    def texts(tokens):
        for token in tokens:
            if token.type in ("string", "url"):
                yield token.value
            yield from texts(getattr(token, "content", None) or getattr(token, "arguments", ()))

    return list(texts(tinycss2.parse_component_value_list(css)))


EVERYWHERE = filler(
    """{% macro same(text) %}{{ text }}{% endmacro %}<title>{{ a }}</title><!-- {{ a }} it's -->
<script>1<b="{{ a }}</script>
<style>/* it's {{ a }} */ p { content: "{{ a }}" '{{ same(a) }}'; background: url(assets/{{ a }}) }</style>
<p {% if a %}title="{{ a }}"{% else %}title=""{% endif %} style="content: '{{ a }}'">{{ a }}</p>
<img alt='> {{ a }}' src="assets/{{ a }}">
<a href="https://shop.example/{{ a }}?q={{ a }}&r={{ a | urlencode }}">"""
)
INHERITED = filler(
    '{% extends "base" %}{% block css %}p { content: "{{ a }}" }{% endblock %}',
    base='<style>{% block css %}{% endblock %}{% include "part" %}</style>',
    part='b { content: "{{ a }}" }',
)


@given(hostile)
def test_text_stays_text_wherever_it_stands(text):
    page = EVERYWHERE(text)
    tags = [element.tag for element in page.iter() if isinstance(element.tag, str)]
    assert tags == ["html", "head", "title", "script", "style", "body", "p", "img", "a"]
    paragraph, image = page.find(".//p"), page.find(".//img")
    assert page.find(".//title").text == paragraph.text == paragraph.get("title") == text
    *strings, url = css_texts(page.find(".//style").text)
    assert [*strings, *css_texts(paragraph.get("style"))] == [text] * 3
    assert unquote(urlsplit(url).path) == unquote(urlsplit(image.get("src")).path) == f"assets/{text}"
    link = urlsplit(page.find(".//a").get("href"))
    assert [unquote(part) for part in link.path.split("/")] == ["", text]
    assert parse_qs(link.query) == {"q": [text], "r": [text]}
    assert css_texts(INHERITED(text).find(".//style").text) == [text, text]


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [
        ('<p style="color: {{ a }}">', "rgb(1, 2, 3)", "red; display: none"),
        ("<style>p { background: {{ a }} }</style>", "#fff", "url(a.svg)"),
        ("<style>p { width: {{ a }}% }</style>", 12.5, "1} * {"),
        ("<p class={{ a }}>", "due", "a hidden"),
        ("<p class={{ a }} id=b>", "due", ""),
        ('<a href="{{ a }}">', "https://shop.example/?a=1&b=2", "javascript:print()"),
    ],
)
def test_a_value_that_cannot_be_escaped_is_refused(source, good, bad):
    fill = filler(source)
    assert any(str(good) in text for at in fill(good).iter() for text in (at.text or "", *at.attrib.values()))
    with pytest.raises(RenderError, match=r"at t\.html:1\n"):
        fill(bad)


def test_a_page_margin_prints_a_value_as_it_stands():
    text = 'O\'Neil & "Sons" </style> \\41'
    page = template('<style>@page { @top-left { content: "{{ a }}" } }</style>')
    assert text_of(page.render({"a": text})) == text


def test_a_record_reads_no_file_but_the_templates_and_its_assets():
    secret = write("out/secret.svg", svg("blue")).absolute()
    write("assets/a.svg", svg("red"))
    Path("assets/link.svg").symlink_to(secret)
    page = template(IMAGE)
    assert corner(page.render({"url": "assets/a.svg"})) == RED
    for url in (
        *(
            "out/secret.svg",
            "assets/../out/secret.svg",
            "assets/link.svg",
            "file:///assets/%2e%2e/out/secret.svg",
        ),
        *(str(secret), secret.as_uri(), f"{'../' * 20}{secret}", "assets/\0", "file://[", "assets"),
    ):
        with pytest.raises(RenderError, match=r"^an image cannot be loaded"):
            page.render({"url": url})
    nested = svg("red").replace("<rect", f'<image href="{secret.as_uri()}"/><rect')
    with pytest.raises(RenderError, match="no such file"):
        page.render({"url": f"data:image/svg+xml,{nested}"})


@pytest.mark.parametrize("element", ["a", "link"])
def test_nothing_is_attached(element):
    write("assets/a.txt", "private")
    with pytest.raises(RenderError, match="cannot attach"):
        template(f'<{element} rel="{{{{ a }}}}" href="assets/a.txt">b').render({"a": "Attachment"})


def test_a_link_to_a_path_is_left_out():
    page = template('<a href="{{ a }}">a</a> <a href="mailto:{{ b }}">b</a>')
    with pikepdf.open(io.BytesIO(page.render({"a": "/private", "b": "a+b@shop.example?cc=c"}))) as pdf:
        assert [str(link.A.URI) for link in pdf.pages[0].Annots] == ["mailto:a+b@shop.example%3Fcc%3Dc"]


@pytest.fixture
def servers(monkeypatch):
    """Two on loopback. Each redirects /to/URL, and notes what it is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            target = self.path.partition("/to/")[2]
            self.send_response(302 if target else 200 if self.path == "/a.svg" else 404)
            self.send_header("Location", target)
            self.end_headers()
            self.wfile.write(svg("red").encode())

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "*")
    pair = [HTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
    for server in pair:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield pair
    for server in pair:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "source",
    [
        IMAGE,
        '<link rel="stylesheet" href="{{ url }}">',
        '<style>@import url("{{ url }}");</style>',
        '<style>@font-face { font-family: A; src: url("{{ url }}") }</style>',
        '<p style="background: url({{ url }})">a',
        '<base href="{{ url }}"><object data="a.svg"></object>',
        '<svg width="9" height="9"><image href="{{ url }}"/></svg>',
        '<style>@color-profile --a { src: url("{{ url }}") }</style>',
    ],
)
def test_no_host_is_reached_unless_allowed(servers, source):
    with pytest.raises(RenderError, match="host is not allowed"):
        template(source).render({"url": f"http://{servers[0].host}/a.svg"})
    assert servers[0].asked == []


def test_an_allowed_host_is_asked_once_and_cannot_redirect_elsewhere(servers):
    allowed, other = servers
    page = template(IMAGE, allowed_hosts=(allowed.host,))
    for _ in range(2):
        assert corner(page.render({"url": f"http://{allowed.host}/to//a.svg"})) == RED
    assert allowed.asked == ["/to//a.svg", "/a.svg"]
    for url, reason in {
        f"http://{allowed.host}/to/http://{other.host}/a.svg": "host is not allowed",
        f"http://{allowed.host}@{other.host}/a.svg": "host is not allowed",
        f"http://{allowed.host}/to/ftp://{other.host}/a.svg": "only files",
        f"http://{allowed.host}/to/{write('a.svg', svg('red')).absolute().as_uri()}": "answered 302",
        f"http://{allowed.host}/gone.svg": "answered 404",
    }.items():
        with pytest.raises(RenderError, match=reason):
            page.render({"url": url})
    assert other.asked == []
