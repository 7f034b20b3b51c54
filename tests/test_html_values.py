"""A record's values mean in a template what they seem to, or else the record fails."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressrun.model.errors import RenderError
from pressrun.render.html.jinja import Jinja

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
        ("['b', '10', '', 'A', '9'] | sort(true) | join(',')", "b,A,10,9,"),
        ("(rows | max(attribute='n')).n ~ ['10', '9'] | min", "109"),
        ("[] | max | default('none')", "none"),
        ("rows | groupby('n') | join(' ', 'grouper')", "-2.5 9 10"),
        ("[{'vat': '5%'}, {'vat': '20%'}, {'vat': '5%'}] | groupby('vat') | length", "2"),
        ("{'a': '10', 'b': '9'} | dictsort(by='value') | join('', 0)", "ba"),
        ("rows | selectattr('n', '>', 0) | join(' ', 'n')", "10 9"),
        ("rows | map(attribute='n') | map('exact') | sum", "16.5"),
        ("(zero or 'none') ~ ('yes' if nine and not blank)", "0.00yes"),
        ("'-0.001' | round(2)", "0.00"),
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
        ("{{ rows[0].paid == true }}", "text is compared with true or false"),
        ("\n{% if rows[1].paid %}{% endif %}", "a condition is text .*, at t.html:2\n'FALSE'"),
        ("{% if blank %}{% elif name and zero %}{% endif %}", "a condition is text"),
        ("{{ not zero }}", "a condition is text"),
        ("{% for row in rows if row.paid %}{% endfor %}", "a condition is text"),
        ("{{ rows | selectattr('paid') | list | length }}", "a condition is text"),
        ("{{ rows | sum(attribute='n') }}", "the template failed with TypeError"),
        ("{{ '£5' * 2 }}", "arithmetic on text"),
        ("{{ '{0.__class__.__mro__}'.format(name) }}", "the template failed with SecurityError"),
    ],
)
def test_what_fails_the_record(source, message):
    with pytest.raises(RenderError, match=f"^{message}"):
        filled(source)


@given(st.lists(st.decimals(-(10**6), 10**6, places=2), min_size=2, max_size=5))
def test_cells_compare_and_sort_as_their_numbers_do(numbers):
    source = "{{ cells[0] < cells[1] }} {{ cells | sort | join(' ') }}"
    wanted = [numbers[0] < numbers[1], *sorted(numbers)]
    assert filled(source, cells=[*map(str, numbers)]).split() == [*map(str, wanted)]
