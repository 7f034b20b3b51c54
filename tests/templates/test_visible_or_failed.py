"""Over random lengths and row counts: each value shows on a page as PDFium draws it, or the record fails.

VISIBILITY_RECORDS sets how many records each template gets.
"""

import os
import random
from contextlib import closing
from itertools import combinations

import pypdfium2
import pytest
from pdfs import write

import pressrun

RECORDS = int(os.environ.get("VISIBILITY_RECORDS", "10"))
SCALE = 2
PREAMBLES = {
    "html": "<style>@page { size: 9cm 6cm; margin: 8mm } html { font-size: 9pt }</style>",
    "typ": '#let r = json("data.json")\n#set page(width: 9cm, height: 6cm, margin: 8mm)\n#set text(9pt)\n',
}
ROWS = "{% for row in rows %}<tr><td>{{ row[0] }}<td>{{ row[1] }}{% endfor %}"
CELLS = "..r.rows.flatten()"
ALWAYS_FITS = [
    (
        "html",
        "<body style='overflow-wrap: break-word'>{% for row in rows %}<p>{{ row | join(' ') }}{% endfor %}",
    ),
    ("typ", f"#table(columns: (1fr, 1fr), {CELLS}.map(word => word.clusters().join(box())))"),
]
MAY_NOT_FIT = [
    ("html", f"<table>{ROWS}</table>"),
    ("html", f"<table style='table-layout: fixed; width: 100%'>{ROWS}</table>"),
    (
        "html",
        f"<style>td {{ overflow: hidden }}</style>"
        f"<table style='table-layout: fixed; width: 100%'>{ROWS}</table>",
    ),
    ("html", f"<style>html, body {{ height: 100% }}</style><table>{ROWS}</table>"),
    ("html", f"<div style='display: inline-block'><table>{ROWS}</table></div>"),
    ("typ", f"#table(columns: 2, stroke: none, {CELLS})"),
    ("typ", f"#figure(table(columns: (1fr, 1fr), stroke: none, {CELLS}))"),
    ("typ", f"#block(width: 5cm, height: 3cm, clip: true, inset: 2pt, ({CELLS},).join(linebreak()))"),
    ("typ", "#box(r.rows.map(row => row.join(h(1em))).join(linebreak()))"),
]


def random_records(seed):
    chance = random.Random(seed)
    for _ in range(RECORDS):
        longest, count = chance.choice([6, 6, 25, 70]), chance.choice([1, 3, chance.randint(1, 25)])
        words = (
            f"V{number}X" + "".join(chance.choices("ABEHKMW2358", k=chance.randint(1, longest)))
            for number in range(2 * count)
        )
        yield {"rows": [[word, next(words)] for word in words]}


def legible_text(pdf):
    """The characters that lie on their page, leave ink there, and lie on no other character."""
    legible = []
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        for page in document:
            text, picture = page.get_textpage(), page.render(SCALE, grayscale=True).to_pil()
            width, height = page.get_size()
            characters = {n: text.get_text_range(n, 1) for n in range(text.count_chars())}
            boxes = {n: text.get_charbox(n) for n, character in characters.items() if character.isalnum()}
            lost = {
                n for pair in combinations(boxes, 2) if covers_middle(*map(boxes.get, pair)) for n in pair
            }
            for n, (left, bottom, right, top) in boxes.items():
                is_on_page = 0 < (left + right) / 2 < width and 0 < (bottom + top) / 2 < height
                pixels = [round(SCALE * side) for side in (left, height - top, right, height - bottom)]
                if is_on_page and n not in lost and picture.crop(pixels).convert("L").getextrema()[0] < 160:
                    legible.append(characters[n])
    return "".join(legible)


def covers_middle(box, other):
    return box[0] < (other[0] + other[2]) / 2 < box[2] and box[1] < (other[1] + other[3]) / 2 < box[3]


@pytest.mark.parametrize(("suffix", "body"), ALWAYS_FITS + MAY_NOT_FIT)
def test_each_value_is_visible_or_the_record_fails(suffix, body):
    template = pressrun.Template(write(f"t.{suffix}", PREAMBLES[suffix] + body))
    outcomes = set()
    for record in random_records(seed=1):
        try:
            legible = legible_text(template.render(record))
        except pressrun.UnseenContentError:
            outcomes.add("failed")
            continue
        outcomes.add("delivered")
        # A cell that breaks across pages is interrupted by its neighbour, so characters are counted.
        assert sorted(legible) == sorted("".join(word for row in record["rows"] for word in row)), record
    assert outcomes == ({"delivered"} if (suffix, body) in ALWAYS_FITS else {"delivered", "failed"})
