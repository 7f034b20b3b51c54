"""The quick look lets nothing pass that the full check refuses, and spares the examples that check.

VISIBILITY_PAGES sets how many random pages are tried.
"""

import json
import os
import random
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from pdfs import write

import pressrun
from pressrun.pdf.visibility.check import check_visible
from pressrun.templates.typst.visibility import may_hide_text

PAGES = int(os.environ.get("VISIBILITY_PAGES", "150"))
EXAMPLES = Path(str(files("pressrun") / "examples"))
LABELS = """#set page(width: 9cm, height: 6cm, margin: 8mm)
#for m in json("data.json").labels {
  let words = text(m.size * 1pt, rgb(m.ink), m.text)
  let fill = if m.fill != none { rgb(m.fill) }
  let label = box(width: m.width * 1pt, height: 14pt, clip: m.clip, radius: m.radius * 1pt, fill: fill, words)
  place(dx: m.x * 1pt, dy: m.y * 1pt, rotate(m.angle * 1deg, label))
}
"""
CHOICES = {
    "x": range(-25, 170),
    "y": range(-20, 130),
    "angle": [0, 0, 0, 0, 90, 30, 4],
    "width": [20, 60, 100],
    "clip": [False, False, True],
    "radius": [0, 3],
    "fill": [None, None, "#004", "#ddd"],
    "size": [8, 11, 20],
    "ink": ["#000", "#000", "#fff", "#f00", "#ddd"],
    "text": ["Total", "1", "9.99", "PAID (x)", "Featherstone", "مُحَمَّد بن", "श्रीमती"],
}


def test_each_page_that_the_full_check_refuses_is_doubted():
    shutil.copytree(EXAMPLES / "letter/fonts", "fonts")
    template = pressrun.Template(write("t.typ", LABELS), pressrun.TemplateSettings(check_visibility=False))
    chance, refused = random.Random(1), 0
    for _ in range(PAGES):
        labels = [{name: chance.choice(values) for name, values in CHOICES.items()} for _ in range(2)]
        try:
            check_visible(pdf := template.render({"labels": labels}))
        except pressrun.UnseenContentError:
            refused += 1
            assert may_hide_text(pdf), labels
    assert 0 < refused < PAGES


@pytest.mark.parametrize("example", ["invoice/invoice", "letter/letter", "statement/statement"])
def test_an_example_leaves_no_doubt(example):
    path = EXAMPLES / f"{example}.typ"
    record = json.loads(path.with_name("data.json").read_text(encoding="utf-8"))
    assert not may_hide_text(pressrun.Template(path).render(record))


def test_an_upright_stamp_leaves_no_doubt():
    stamped = write("t.typ", '#json("data.json").text #place(top + center, text(22pt, red)[PAID])')
    assert not may_hide_text(pressrun.Template(stamped).render({"text": "Words of a letter. " * 30}))
