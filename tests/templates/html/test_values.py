"""A record's values mean in a template what they seem to, or else the record fails."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressrun.model.errors import RenderError
from pressrun.templates.jinja.environment import Jinja

ROWS = [{"n": "10", "paid": "TRUE"}, {"n": "9", "paid": "FALSE"}, {"n": "-2.5", "paid": ""}]
RECORD = {"order": {"id": "7"}, "name": "ink", "nine": "9", "zero": "0.00", "blank": "", "rows": ROWS}


def filled(source, **record):
    jinja = Jinja("t.html", {"t.html": source})
    jinja.compile_all()
    return jinja.fill(RECORD | record, date.min)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("order.items is defined or order['values'] is defined or name.title is defined", "False"),
        ("order.items | default('none')", "none"),
        ("[order] | selectattr('keys', 'defined') | list | length", "0"),
        ("order.items() | first | join('=') ~ order.get('id') ~ name.title()", "id=77Ink"),
        ("'{}!'.format(name)", "ink!"),
        ("{'items': 3}.items", "3"),
        ("nine > 100 or nine > '100' or nine is gt('100') or 100 < nine", "False"),
        ("1 < nine <= 9 != 8", "True"),
        ("zero == 0 and nine in [8, 9] and nine not in [8] and nine is in range(10)", "True"),
        ("nine == '09' or name == 0 or blank == 0", "False"),
        ("'0.1' | exact >= 0.1 and '5.1' | exact == 5.1", "True"),
        ("'2027-01-02' > '2027' and 'b' > 'a' and 'in' in name and 'id' in order", "True"),
        ("rows | sort(attribute='n') | join(' ', 'n')", "-2.5 9 10"),
        ("['10', '', '9'] | sort(true) | join(',') ~ ['b', 'A'] | sort | join", "10,9,Ab"),
        ("['90210', '01234-5678', '10001'] | sort | join(' ')", "01234-5678 10001 90210"),
        ("['2000', '1000A', '1000', '1100-1'] | sort | join(' ')", "1000 1000A 1100-1 2000"),
        ("['+1.555.010.1234', '+1.555.010.0001'] | sort | first", "+1.555.010.0001"),
        ("[('a', '10'), ('a', '9')] | sort | first | join", "a9"),
        ("'yes' if zero and zero | exact > 0 else 'no'", "no"),
        ("'none' if not zero or zero == 0", "none"),
        ("rows[0].paid == true and rows[1].paid not in [true, 'true', 'TRUE']", "True"),
        ("'5%' not in (none, '', 0) and 9 in rows | map(attribute='n')", "True"),
        ("0 < 0 < 1 / 0", "False"),
        ("(rows | max(attribute='n')).n ~ ['10', '9'] | min", "109"),
        ("[] | max | default('none')", "none"),
        ("rows | groupby('n') | join(' ', 'grouper')", "-2.5 9 10"),
        ("[{'vat': '5%'}, {'vat': '20%'}, {'vat': '5%'}] | groupby('vat') | length", "2"),
        ("{'a': '10', 'b': '9'} | dictsort(by='value') | join('', 0)", "ba"),
        ("rows | selectattr('n', '>', 0) | join(' ', 'n')", "10 9"),
        ("rows | map(attribute='n') | map('exact') | sum", "16.5"),
        ("(zero or 'none') ~ ('yes' if nine and not blank)", "0.00yes"),
        ("'-0.001' | round(2)", "0.00"),
        ("'%.2f %s%% %05.1f' | format(-5.5e-17, '007', nine)", "0.00 007% 009.0"),
    ],
)
def test_what_an_expression_gives(expression, text):
    assert filled(f"{{{{ {expression} }}}}") == text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{% if order.items %}{% endif %}", "missing field: .* no 'items'"),
        ("{% if order['items'] %}{% endif %}", "missing field"),
        ("{% if name.title %}{% endif %}", "missing field"),
        ("{{ absent > 1 }}", "missing field"),
        ("{{ absent == 1 }}", "missing field"),
        ("{{ blank < '100' }}", "a comparison has text"),
        ("{{ name > 100 }}", "a comparison has text"),
        ("{{ ['1,200', '999'] | sort | first }}", "a number cannot be compared"),
        ("{{ ['10', '9', '10A'] | sort | first }}", "numbers cannot be ordered together"),
        ("{{ ['100', 'n/a'] | max }}", "numbers cannot be ordered together"),
        ("{{ ['100', ''] | min }}", "numbers cannot be ordered together"),
        ("{{ 'n/a' > '100' }}", "a comparison has text"),
        ("{{ rows[1].paid and 'PAID' or 'DUE' }}", "a condition is text"),
        ("\n{% if rows[1].paid %}{% endif %}", "a condition is text .*, at t.html:2\n'FALSE'"),
        ("{% if blank %}{% elif name and zero %}{% endif %}", "a condition is text"),
        ("{{ not zero }}", "a condition is text"),
        ("{% for row in rows if row.paid %}{% endfor %}", "a condition is text"),
        ("{{ rows | selectattr('paid') | list | length }}", "a condition is text"),
        ("{{ rows | sum(attribute='paid') }}", "not a number"),
        ("{{ '£5' * 2 }}", "arithmetic on text"),
        ("{{ '{0.__class__.__mro__}'.format(name) }}", "the template failed with SecurityError"),
    ],
)
def test_what_fails_the_record(source, message):
    with pytest.raises(RenderError, match=f"^{message}"):
        filled(source)


@pytest.mark.parametrize(
    "figure",
    ["1 200", "1'200.00", "1.200.000", "1.200,50", "12,00,000", "₹1200", "500.00-", "(5)", "\u22125", "5%"],
)
def test_a_figure_is_never_compared_as_text(figure):
    with pytest.raises(RenderError, match="a number cannot be compared"):
        filled("{{ x > '900' }}", x=figure)


@pytest.mark.parametrize("x", ["", None, 0, "0", "0.00", "0%", "0,00", "£0.00", 5, "0.01", "5%", "£1,200"])
def test_the_advice_for_a_condition_holds_for_every_spelling(x):
    assert filled("{% if x and x != 0 %}yes{% endif %}", x=x) == "yes" * (x in (5, "0.01", "5%", "£1,200"))
    if x in ("0", "0.00", "0%", "0,00", "£0.00"):
        with pytest.raises(RenderError, match="x and x != 0"):
            filled("{% if x %}{% endif %}", x=x)


@given(st.lists(st.decimals(-(10**6), 10**6, places=2), min_size=2, max_size=5))
def test_cells_compare_and_sort_as_their_numbers_do(numbers):
    source = "{{ cells[0] < cells[1] }} {{ cells | sort | join(' ') }}"
    wanted = [numbers[0] < numbers[1], *sorted(numbers)]
    assert filled(source, cells=[*map(str, numbers)]).split() == [*map(str, wanted)]
