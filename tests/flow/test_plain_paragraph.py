"""The quick ways to split and set plain text give what the general ones give."""

import random
from pathlib import Path

import pytest
from msgspec.structs import asdict

import pressrun
from pressrun.flow import breaks, memo
from pressrun.flow.boxes import CannotSet
from pressrun.flow.lines import set_paragraph
from pressrun.flow.paragraphs import LineSpacing, ParagraphStyle
from pressrun.flow.plain_paragraph import PlainParagraph
from pressrun.flow.text import Fonts, Look, TextStyle
from pressrun.pdf.font_catalogue import Face

FONT = Path(pressrun.__file__).parent / "pdf/fallback/LiberationSans-Regular.ttf"
WORDS = "To AVA paper a 1,234.50 saddle-stitched and/or € 12% ( ) , ! — \xa0"
PARTS = [*WORDS.split(" "), "W" * 30, "\t", "\n"]


def random_text(rng):
    parts = rng.choices(PARTS[: rng.choice([5, -3, None])], k=rng.choice([0, 1, 3, 10, 40]))
    return "".join(part + rng.choice([" "] * 6 + ["", "  "]) for part in parts)[rng.choice([0, 0, 2]) :]


def outcome(set_lines, *arguments):
    try:
        lines = asdict(set_lines(*arguments))
    except CannotSet as error:
        return str(error)
    # Two strings in a row show the same as one.
    return lines | {"spans": [*lines["spans"]], "operators": lines["operators"].replace(")(", "")}


def test_splitting_word_by_word_finds_the_same_places():
    rng = random.Random(1)
    for text in (random_text(rng) for _ in range(3000)):
        assert breaks.pieces(text) == breaks._split(text), text


@pytest.mark.parametrize("align", ["left", "center", "right", "justify"])
def test_plain_text_is_set_as_any_other(align):
    rng, fonts, face = random.Random(align), Fonts(b""), Face(FONT, 0)
    for _ in range(100):
        text = TextStyle(fonts, Look(face, rng.choice([180, 210, 240]), is_kerned=rng.random() < 0.5))
        right = rng.randrange(1500, 6000)
        style = ParagraphStyle(
            left=200,
            first_left=rng.choice([0, 200, 500]),
            right=right,
            edge=right,
            origin=0,
            visible=(0, 9000),
            text=text,
            empty_text=text,
            align=align,
            before=rng.choice([0, 120]),
            after=80,
            spacing=LineSpacing(*rng.choice([("percent", 80), ("percent", 115), ("exact", 260)])),
        )
        plain = PlainParagraph(style, text)
        for value in (random_text(rng) for _ in range(10)):
            assert outcome(plain.set, value) == outcome(set_paragraph, style, [(text, value)]), value


def test_memos_stay_within_their_bounds(monkeypatch):
    monkeypatch.setattr(memo, "_ROOM_BYTES", 100_000)
    few, large = memo.Memo(str, most_entries=10), memo.Memo(lambda _: b"x" * 20_000)
    for number in range(1000):
        assert few[number] == str(number) and len(large[number]) == 20_000
        assert len(few) <= 10 and len(large) <= 5
