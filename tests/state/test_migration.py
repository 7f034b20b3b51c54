"""An older state is brought up to date as it is opened: wholly or not at all, and by one process."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest

import pressrun
from pressrun.state import database, schema

OPEN_WHEN_TOLD = """
import sys
from pressrun.state.stores import State
print(flush=True)
input()
State(sys.argv[1])
"""


@contextmanager
def connected(address):
    if "://" in address:
        with psycopg.connect(address, autocommit=True, options="-c search_path=pressrun") as connection:
            yield connection
    else:
        with closing(sqlite3.connect(f"{address}/state.sqlite3", isolation_level=None)) as connection:
            yield connection


@pytest.fixture(params=["sqlite", "postgres"])
def format_1(request):
    """The address of a state of format 1, which holds one run."""
    script = schema._FORMAT_1 + "INSERT INTO runs (run_id, started_us, checkpoint) VALUES ('old', 1, 'x');"
    if request.param == "postgres":
        with connected(address := request.getfixturevalue("postgres_url")) as connection:
            connection.execute("CREATE SCHEMA pressrun;" + script)
    else:
        Path(address := "state").mkdir()
        with connected(address) as connection:
            connection.executescript("PRAGMA journal_mode = WAL;" + script)
    return address


def assert_is_up_to_date(address):
    with pressrun.State(address) as state:
        assert state.database.read("SELECT version FROM format") == [(schema.FORMAT_VERSION,)]
        assert state.database.read("SELECT * FROM relay_cursors") == []
        assert state.checkpoints.run_ids() == ["old"]


def test_a_migration_that_fails_changes_nothing(format_1, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(pressrun.StateError):
        patch.setattr(database, "migration_from", lambda version: schema.migration_from(version) + "NO SQL;")
        pressrun.State(format_1)
    with connected(format_1) as connection:
        assert connection.execute("SELECT version FROM format").fetchall() == [(1,)]
    assert_is_up_to_date(format_1)


def test_two_processes_open_an_older_state_at_once(format_1):
    command = [sys.executable, "-c", OPEN_WHEN_TOLD, format_1]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        for process in (first, second):
            process.stdout.readline()
        for process in (first, second):
            process.stdin.write(b"\n")
            process.stdin.flush()
    assert (first.returncode, second.returncode) == (0, 0)
    assert_is_up_to_date(format_1)
