"""The made-up text of the letter and the contract, for Word and for ReportLab alike."""

import random

WORDS = """
the supplier shall deliver goods and services to customer within agreed period of each order unless either
party gives written notice that price quantity paper finish proof artwork schedule payment invoice account
terms apply from date on which this agreement begins or ends recycled matt satin bound folded trimmed
printed packed by hand
""".split()  # noqa: SIM905


def sentence(rng, fewest, most):
    return " ".join(rng.choices(WORDS, k=rng.randint(fewest, most))).capitalize() + "."


def paragraphs(count):
    """Every third one has fields, written as `{number}`."""
    rng = random.Random(count)
    fields = ["Order {order} is due on {due}.", "{name} owes £{total}.", "See {number} of {issued}."]
    return [
        " ".join([sentence(rng, 15, 30), *([rng.choice(fields)] * (index % 3 == 0)), sentence(rng, 25, 45)])
        for index in range(count)
    ]


PROSE = {"letter": paragraphs(6), "contract": paragraphs(104)}
