"""A PostgreSQL server on loopback, started as the tests start theirs."""

import sys
from contextlib import closing, contextmanager

import pytest
from inputs import ROOT
from reporting import say

sys.path.append(str(ROOT / "tests"))
from servers import Postgres


@contextmanager
def postgres_server():
    """None where it is not installed."""
    try:
        server = Postgres()
    except pytest.skip.Exception as reason:
        say(f"PostgreSQL is left out: it {reason}")
        yield None
    else:
        with closing(server):
            yield server
