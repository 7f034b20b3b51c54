import datetime
import json
import os
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest
from world import World, job, jobs

import pressrun
from pressrun.model.origins import Origin, delivery_id, derived_key

STORES = [
    pressrun.FilesystemCheckpointStore,
    pressrun.FilesystemIdempotencyStore,
    pressrun.FilesystemDeadLetterStore,
]


@pytest.mark.parametrize("store", [*STORES, pressrun.FilesystemOutboxEmitter])
def test_the_directory_must_exist(store):
    with pytest.raises(ValueError, match="does not exist"):
        store("absent")


def test_the_state_is_readable_by_its_owner_only():
    world = World("state")
    world.run([job("a", broken=True)])
    modes = {path.name: path.stat().st_mode & 0o077 for path in Path("state").rglob("*")}
    assert {"state.sqlite3", "state.sqlite3-wal"} <= modes.keys()
    assert set(modes.values()) == {0}


@pytest.mark.parametrize("content", [b"", b"not a database" * 500])
def test_a_ruined_file_is_never_a_fresh_start(content):
    Path("state.sqlite3").write_bytes(content)
    with pytest.raises(pressrun.StateError, match="damaged"):
        pressrun.FilesystemCheckpointStore(".")


def test_a_newer_format_is_refused():
    pressrun.FilesystemCheckpointStore(".")
    with closing(sqlite3.connect("state.sqlite3")) as database, database:
        database.execute("UPDATE format SET version = 99")
    with pytest.raises(pressrun.StateError, match="newer"):
        pressrun.FilesystemCheckpointStore(".")


def test_every_transaction_is_flushed():
    database = pressrun.FilesystemCheckpointStore(".")._database
    assert database.read("PRAGMA synchronous") + database.read("PRAGMA journal_mode") == [(2,), ("wal",)]


def test_the_outbox_holds_one_file_for_each_event():
    world = World()
    os.mkdir("outbox")
    outbox = pressrun.FilesystemOutboxEmitter("outbox")
    world.run(jobs(3), parts={"emitter": outbox})
    event = world.heard[0]
    outbox.emit(event)
    file = Path("outbox", f"{sha256(event.event_id.encode()).hexdigest()}.json")
    assert json.loads(file.read_bytes()) == event.to_dict()
    assert (outbox.count(), len(os.listdir("outbox")), outbox.has_event(event.event_id)) == (3, 3, True)
    file.unlink()
    assert (outbox.count(), outbox.has_event(event.event_id)) == (2, False)


def test_the_recipes_of_stored_digests_are_fixed():
    def digest(text):
        return sha256(text.encode()).hexdigest()

    target = pressrun.OutputObjectKey("s3", "b", "ü.pdf")
    origin = Origin.of("t", "d", "s", datetime.date(2027, 1, 15))
    assert origin.digest == digest('["origin","t","d","s"]')
    assert origin.to_text((("a", "b"),)) == origin.digest + "0b4a9c" + digest('["assets",[["a","b"]]]')
    assert derived_key("o", target) == digest('["key","o",["s3","b","ü.pdf"]]')
    assert delivery_id("o", target) == digest('["delivery","o",["s3","b","ü.pdf"]]')
