"""A table's columns reach each kind of template, and each finishing step, as these spell them."""

import pytest
from finishing import plan
from form_parts import Form
from pdfs import text_of, write

import pressrun


def printed(template, table="ID,NET PAY\n1,5.10\n", **options):
    write("in.csv", table)
    result = pressrun.run("in.csv", template=template, out="out", name="{id}.pdf", workers=0, **options)
    assert result.commit_receipts == 1
    return text_of("out/1.pdf").split()


@pytest.mark.parametrize(
    "body",
    [
        '#r.at("Net Pay")',
        '#r.at("Net Pay", default: "0")',
        '#if "Net Pay" in r [5.10]',
        '#if r.keys().contains("Net Pay") [5.10]',
        '#for name in ("Net Pay",) [#r.at(name, default: "0")]',
        "#let (NetPay,) = r\n#NetPay",
        "#let all = (first: r)\n#all.first.NetPay",
    ],
)
def test_typst_finds_a_column_however_it_names_it(body):
    write("t.typ", f'#let r = json("data.json")\n{body}')
    assert printed("t.typ") == ["5.10"]


@pytest.mark.parametrize(
    "body",
    [
        '{% if "Net Pay" in record %}5.10{% endif %}',
        '{% for name in ["Net Pay"] %}{{ record[name] | default("0") }}{% endfor %}',
        '{% for name in ["Net Pay"] %}{{ record.get(name, "0") }}{% endfor %}',
    ],
)
def test_html_finds_a_column_however_it_names_it(body):
    write("t.html", body)
    assert printed("t.html") == ["5.10"]


def test_a_set_field_replaces_a_column_under_any_spelling():
    write("t.typ", '#json("data.json").NetPay')
    assert printed("t.typ", set={"net pay": "7.00"}) == ["7.00"]


def test_factur_x_names_the_columns_that_it_reads_of_rows():
    write("x.jinja", '{{ record["Order No"] }}{% for row in items %}{{ row.UnitPrice }}{% endfor %}')
    assert {"Order No", "UnitPrice", "items"} <= set(plan(factur_x="x.jinja").fields)


def test_a_form_quotes_a_grouped_row_outside_its_slots():
    Form().add("first").pdf.save("form.pdf")
    assert printed("form.pdf", group_by="id", field={"first": "{items.0.NetPay}"}) == ["5.10"]


def test_a_form_with_line_items_is_refused_for_rows_that_are_not_grouped():
    Form().add("id").slots(range(2)).pdf.save("form.pdf")
    options = {"table": "id,what,price\n1,Ink,2\n", "field": {"items.*.price": "{items.*.price:.2f}"}}
    with pytest.raises(pressrun.TemplateError, match="--group-by"):
        printed("form.pdf", **options)
    assert printed("form.pdf", group_by="id", **options) == ["1", "Ink", "2.00"]


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        ("0.125", ",.2f", "0.13"),
        ("-1.005", ".2f", "-1.01"),
        (2.5, ".0f", "3"),
        ("0.125", ".0%", "13%"),
        ("-0.001", ",.2f", "0.00"),
        ("-0.00", ".2f", "0.00"),
        (-0.0, ".1f", "0.0"),
        ("-0.001", ".0%", "0%"),
        ("-0.005", ".2f", "-0.01"),
    ],
)
def test_a_form_rounds_as_the_other_kinds_do(value, spec, text):
    form = Form().add("a").template(fields={"a": f"{{a:{spec}}}"})
    assert text_of(form.render({"a": value})) == text
