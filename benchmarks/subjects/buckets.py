"""Object stores as the destination."""

from functools import partial

from inputs import prepare_invoices
from racing import pressrun_run
from reporting import ratio
from slow_store import SCHEMES, to_bucket


def buckets(bench):
    """2,000 example invoices to each kind of bucket with 30 ms added to each request, against a folder."""
    count = bench.documents or 2000
    stores = {f"pressrun to {scheme}": partial(to_bucket, scheme, "data.json.typ") for scheme in SCHEMES}
    folder = {"pressrun to a folder": pressrun_run("data.json.typ")}
    rates = bench.race(folder | stores, count, prepare_invoices(bench, count))
    for name in stores:
        ratio(rates, name, *folder, 0.9)
