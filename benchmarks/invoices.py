"""Made-up invoices of 1 to 45 rows, for the shipped example template."""

import random
from decimal import ROUND_HALF_UP, Decimal

GOODS = [
    ("Letterhead, A4, 100 gsm laid, per 500", 38),
    ("Window envelopes, DL, self-seal, per 1,000", 46),
    ("Business cards, 400 gsm matt, per 250", 29),
    ("Brochure, A5, 16 pages, saddle-stitched, per 100", 142),
    ("Presentation folders, die-cut, per 50", 87),
    ("Poster, A1, satin", 14),
    ("Recycled copy paper, A4, box of 5 reams", 24),
    ("Kraft mailing boxes, medium, per 25", 19),
    ("Address labels, 21 a sheet, per 100 sheets", 12),
    ("Artwork and proofing, per hour", 55),
    ("Foil blocking, set-up", 65),
    ("Next-day courier", 9),
]
TRADES = ["Bakery", "Dental Practice", "Architects", "Café & Bar", "Cycle Works", "Bookshop", "Garden Centre"]
TOWNS = ["Bath BA1 0XX", "Cardiff CF10 0XX", "Exeter EX1 0XX", "Leeds LS1 0XX", "York YO1 0XX"]


def invoices(count, seed):
    rng = random.Random(seed)
    for index in range(1, count + 1):
        day = rng.randint(4, 28)
        yield {
            "number": f"INV-2027-{index:04}",
            "issued": f"2027-01-{day:02}",
            "due": f"2027-02-{day:02}",
            "order": f"PO-{rng.randint(10_000, 99_999)}",
            "customer": {
                "name": f"{rng.choice(['Example', 'Sample', 'Specimen'])} {rng.choice(TRADES)} Ltd",
                "address": [f"{rng.randint(1, 180)} Sample Street", rng.choice(TOWNS), "United Kingdom"],
            },
            "vat_percent": 20,
            "items": [
                {
                    "description": description,
                    "quantity": rng.randint(1, 12),
                    "unit_price": f"{pounds}.{rng.randint(0, 99):02}",
                }
                for description, pounds in rng.choices(GOODS, k=rng.randint(1, 45))
            ],
        }


def with_sums(invoice):
    """A form does no arithmetic, so its records bring their sums."""
    items = [
        item | {"amount": str(item["quantity"] * Decimal(item["unit_price"]))} for item in invoice["items"]
    ]
    net = sum(Decimal(item["amount"]) for item in items)
    vat = (net * invoice["vat_percent"] / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return invoice | {"items": items, "subtotal": str(net), "vat": str(vat), "total": str(net + vat)}


def invoice_texts(invoice):
    """What its document must show."""
    summed = with_sums(invoice)
    sums = [summed["total"], *(item["amount"] for item in summed["items"])]
    return [invoice["number"], invoice["customer"]["name"], *(f"£{amount}" for amount in sums)]
