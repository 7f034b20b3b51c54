"""The shipped contract suites, on every adapter that pressrun has."""

import errno
import json
import os
from contextlib import ExitStack

import pytest

import pressrun
from pressrun import testing
from pressrun.testing import contracts


def remove_extended_attributes(monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOTSUP, "not supported")

    monkeypatch.setattr(os, "setxattr", unsupported, raising=False)
    monkeypatch.setattr(os, "getxattr", unsupported, raising=False)


class TestClients(contracts.StampingClientContract):
    @pytest.fixture(params=["memory", "folder", "folder without extended attributes"])
    def client(self, request, monkeypatch):
        if "without" in request.param:
            remove_extended_attributes(monkeypatch)
        return (
            pressrun.NullObjectStorageClient()
            if request.param == "memory"
            else pressrun.FolderStorageClient()
        )

    @pytest.fixture
    def bucket(self, tmp_path):
        return str(tmp_path)


def stores(in_memory, on_sqlite):
    @pytest.fixture(params=["memory", "sqlite"])
    def store(self, request, tmp_path):
        return in_memory() if request.param == "memory" else on_sqlite(tmp_path)

    return store


class TestCheckpointStores(contracts.CheckpointStoreContract):
    store = stores(testing.InMemoryCheckpointStore, pressrun.FilesystemCheckpointStore)


class TestIdempotencyStores(contracts.IdempotencyStoreContract):
    store = stores(testing.InMemoryIdempotencyStore, pressrun.FilesystemIdempotencyStore)


class TestDeadLetterStores(contracts.DeadLetterStoreContract):
    store = stores(testing.InMemoryDeadLetterStore, pressrun.FilesystemDeadLetterStore)


class TestKeyedState(contracts.KeyedStateStoreContract):
    @pytest.fixture
    def store(self):
        return pressrun.InMemoryKeyedStateStore()


class TestEngines(contracts.RenderEngineContract):
    @pytest.fixture(params=["in process", "pool"])
    def make_engine(self, request):
        with ExitStack() as engines:
            if request.param == "pool":
                yield lambda renderer: engines.enter_context(pressrun.ProcessPoolRenderEngine(renderer, 2))
            else:
                yield pressrun.InProcessRenderEngine


class TestOutboxes(contracts.DurableEmitterContract):
    @pytest.fixture(params=["memory", "folder"])
    def emitter(self, request, tmp_path):
        return (
            testing.InMemoryOutbox()
            if request.param == "memory"
            else pressrun.FilesystemOutboxEmitter(tmp_path)
        )

    @pytest.fixture
    def held_event_ids(self, emitter, tmp_path):
        if isinstance(emitter, testing.InMemoryOutbox):
            return lambda: list(emitter.events)
        return lambda: [json.loads(path.read_bytes())["event_id"] for path in tmp_path.iterdir()]
