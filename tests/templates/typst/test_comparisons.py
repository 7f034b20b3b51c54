"""A Typst template sorts and compares a table's cells by their values, or fails."""

import pytest
from pdfs import files_in, text_of, write

import pressrun
from pressrun.templates.typst.comparisons import as_written, by_value

TABLE = """id;n;count;day;amount;open
1;a;9;02.11.2027;12.500;1.234
1;b;10;31.01.2027;-980,50 €;2.345
1;c;100;01.12.2026;0,00;999
1;d;9;15.06.2027;980,5;5
"""
START = """#let r = json("data.json")
#let (a, b, c, d) = r.items
#let names(rows) = rows.map(it => it.n).join()
"""


def outcome(body):
    write("in.csv", TABLE)
    options = {"out": "out", "name": "{id}.pdf", "workers": 0, "group_by": "id"}
    result = pressrun.run("in.csv", template=write("t.typ", START + body), **options)
    if not result.ok:
        return next(iter(result.failures())).error_message
    return " ".join(text_of(files_in("out")["1.pdf"]).split())


def test_cells_are_ordered_and_compared_by_their_values():
    expected = {
        "#names(r.items.sorted(key: it => it.amount))": "bcda",
        "#names(r.items.sorted(key: it => it.day))": "cbda",
        "#names(r.items.sorted(key: it => it.count))": "adbc",
        "#names(r.items\n  .sorted(key: it => (it.count, it.day)))": "dabc",
        "#names(r.items.sorted(key: it => it.day, by: (x, y) => x >= y))": "adbc",
        '#("b", "", "a").sorted().join() #(3, 1).sorted().first()': "ab 1",
        "#calc.max(..r.items.map(it => it.amount)) #calc.min(a.count, b.count,)": "12.500 9",
        "#calc.max(1, 2) #(a.count < b.count == true)": "2 true",
        '#("WAHR" == true) #("false" != false) #(a.n == false)': "true false false",
        "#if a.amount > d.amount [more] else [less]": "more",
        '#if a.day < b.day {"early"} else if a.at("day") >= "2027-11" [late]': "late",
        "#let due = c.amount\n#if due != 0 [owes] else [paid]": "paid",
        "#names(r.items.filter(it => not it.count <= a.count and 0 == it.amount))": "c",
        "#{\n  let x = a.count\n  x < b.count\n}": "true",
        '#text(if a.count < b.count { red } else { blue })[#(a.count == "09")]': "false",
    }
    assert outcome("\n\n".join(f"{body}\n|" for body in expected)) == " | ".join(expected.values()) + " |"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("#r.items.sorted(key: it => it.open).len()", "--locale"),
        ("#(a.open == 1234)", "--locale"),
        ('#(a.day < "01.02.2027")', "like 2027-01-31"),
        ('#(a.amount < "5,25")', "like -1234.5"),
        ("#(a.amount > 100)", "cannot compare"),
        ("#(a.nope < b.day)", "#(a.nope < b.day)"),
    ],
)
def test_what_cannot_be_compared_fails(body, cause):
    assert cause in outcome(body)


@pytest.mark.parametrize(
    "code",
    [
        "a < b and c.sorted() == 0",
        "#a.b < c, #f(1)[x < y] > z",
        "#if a [x] < y \\#(a < b) `#(a < b)` // #(a < b)",
        '#f("a < b", <label>, [a < b], $a < b [0, 1)$) a < b',
        "#let x = 1; a < b\n#set text(red)\na < b",
        "https://example.org/a $a < b$ #context a.b < c",
        "#if a [x]\nelse if a < b [y]",
        "#(if a { 1 } else { 2 } < b, f[x].y < b)",
        "#(a.len() < b, x > 5pt, a == b, calc.rem(a, 2) == 0)",
    ],
)
def test_only_code_that_may_compare_text_is_changed(code):
    assert by_value(code) == code
    changed = by_value(f"{code}\n#(p < q)")
    assert changed.startswith(code) and "_compare" in changed and as_written(changed) == f"{code}\n#(p < q)"
