"""A webhook receiver on loopback."""

from contextlib import contextmanager

from http_servers import serving
from standardwebhooks import Webhook

SECRET = "whsec_ZHVtbXkgc2VjcmV0IGZvciB0aGUgdGVzdHM="


@contextmanager
def receiver(status_for=lambda event: 200):
    """Yields its URL, and the events that it has accepted. The reference library checks each signature."""
    accepted = []

    def respond(request):
        event = Webhook(SECRET).verify(request.body, dict(request.headers)) | {"path": request.path}
        status = status_for(event)
        if status == 200:
            accepted.append(event)
        return status

    with serving(respond) as url:
        yield url, accepted


def offsets(accepted):
    """In the order of their first arrival."""
    return list(dict.fromkeys(event["source_offset"] for event in accepted))
