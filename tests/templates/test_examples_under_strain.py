"""The shipped Typst and HTML examples print long values and many rows whole."""

import copy
import json
from importlib.resources import files
from pathlib import Path

import pytest
from pdfs import text_of

import pressrun

EXAMPLES = Path(str(files("pressrun") / "examples"))
KEY = "K7W3M9Q2X5" * 9
URL = "https://portal.example/customers/statements/2027/01?token=" + "a8f3c1d9" * 8 + "&view=full"
ADDRESS = "Accounts Payable\nUnit 4, Mill Yard\n120 Long Lane\nBath BA1 0XX\nUnited Kingdom"
PARTY = ["name", "street", "city", "vat_id"]
INVOICE = (
    ["number", "order", "customer.name", "customer.address.0", "items.0.description"],
    "customer.address.0",
)
# For each template: the fields of free text, and the one that may hold a whole address.
FIELDS = {
    "invoice/invoice.typ": INVOICE,
    "invoice-html/invoice.html": INVOICE,
    "letter/letter.typ": (["policy", "name", "address.0"], "address.0"),
    "statement/statement.typ": (
        ["account", "holder", "street", "items.0.description", "items.0.type"],
        "street",
    ),
    "factur-x/invoice.typ": (
        [
            "number",
            "buyer_reference",
            "seller.iban",
            "items.0.description",
            *(f"buyer.{name}" for name in PARTY),
        ],
        "buyer.street",
    ),
}


def sample(example):
    folder = example.partition("/")[0].removesuffix("-html")
    record = json.loads((EXAMPLES / folder / "data.json").read_text(encoding="utf-8"))
    return record | {"locale": "en_GB"}  # PDFium reads a right-to-left page in another order.


def with_value(record, path, value):
    record = place = copy.deepcopy(record)
    *parents, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in parents:
        place = place[step]
    place[last] = value
    return record


@pytest.mark.parametrize("example", FIELDS)
def test_long_values_are_printed_whole(example):
    template, (fields, address) = pressrun.Template(EXAMPLES / example), FIELDS[example]
    for field, value in [(address, ADDRESS), *((field, value) for field in fields for value in (KEY, URL))]:
        text = text_of(template.render(with_value(sample(example), field, value)))
        assert "".join(value.split()) in "".join(text.split()), field


@pytest.mark.parametrize("example", [example for example in FIELDS if "letter" not in example])
def test_500_rows_are_all_printed(example):
    record = sample(example)
    record["items"] = [record["items"][0] | {"description": f"Item{row}"} for row in range(500)]
    for field in FIELDS[example][0][:2]:  # These are repeated at the head or foot of each page.
        record = with_value(record, field, KEY)
    printed = set(text_of(pressrun.Template(EXAMPLES / example).render(record)).split())
    assert printed >= {item["description"] for item in record["items"]}
