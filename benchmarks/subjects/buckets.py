"""Object stores as the destination."""

from contextlib import contextmanager
from functools import partial
from urllib.parse import unquote

from inputs import prepare_invoices
from racing import pressrun_run
from reporting import ratio
from slow_store import slow_store


def variables(endpoint):
    """For each scheme, dummy credentials and the local endpoint."""
    s3 = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "us-east-1"}
    azure = "DefaultEndpointsProtocol=http;AccountName=dummy;AccountKey=ZHVtbXk="
    return {
        "s3": s3 | {"AWS_ENDPOINT_URL": endpoint},
        "az": {"AZURE_STORAGE_CONNECTION_STRING": f"{azure};BlobEndpoint={endpoint}/dummy;"},
        "gs": {"STORAGE_EMULATOR_HOST": endpoint, "GOOGLE_BEARER_TOKEN": "dummy"},
    }


@contextmanager
def to_bucket(scheme, place):
    with slow_store() as (endpoint, objects):
        yield pressrun_run("data.json.typ", out=f"{scheme}://bench"), variables(endpoint)[scheme]
    for path, content in objects.items():
        (place / "out" / unquote(path).rpartition("/")[2]).write_bytes(content)


def buckets(bench):
    """2,000 example invoices to each kind of bucket with 30 ms added to each request, against a folder."""
    count = bench.documents or 2000
    stores = {f"pressrun to {scheme}": partial(to_bucket, scheme) for scheme in variables("")}
    folder = {"pressrun to a folder": pressrun_run("data.json.typ")}
    rates = bench.race(folder | stores, count, prepare_invoices(bench, count))
    for name in stores:
        ratio(rates, name, *folder, 0.9)
