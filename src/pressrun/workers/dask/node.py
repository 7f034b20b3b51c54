"""What a Dask worker does for a run: the same delivery as anywhere, on worker processes of its own."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import msgspec
from distributed import get_worker

from pressrun.model.capabilities import Capabilities
from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import SystemClock
from pressrun.model.commits import ObjectWrite, StoredObject
from pressrun.model.config import RetryPolicy, StreamProcessorConfig
from pressrun.model.errors import EngineError, PressrunError
from pressrun.model.seams import FinishingStep, Renderer
from pressrun.model.targets import OutputObjectKey
from pressrun.storage.base_client import BaseClient
from pressrun.storage.cloud import CloudStorageClient
from pressrun.storage.committer import ObjectStorageCommitter
from pressrun.stream.delivery import Delivery, WindowReport
from pressrun.stream.jobs import Candidate
from pressrun.templates.files import write_file
from pressrun.templates.scratch import Scratch
from pressrun.templates.template import TemplateFolder
from pressrun.templates.working_copy import restore_folder
from pressrun.workers.finished import FinishedRenderer
from pressrun.workers.pool import ProcessPoolRenderEngine

# A killed coordinator cannot say that it has gone, so a node closes by itself.
_IDLE_S = 30


@dataclass(frozen=True, kw_only=True)
class WorkerSetup:
    """What a Dask worker needs to render and to reach the destination."""

    template: Renderer
    steps: Sequence[FinishingStep]
    timeout_s: float
    max_memory_bytes: int
    client: BaseClient
    root: OutputObjectKey


@dataclass(frozen=True)
class Assignment:
    """One run, as its Dask workers know it."""

    setup: WorkerSetup
    policy: RetryPolicy
    config: StreamProcessorConfig
    run: Checkpoint
    # Proves that a worker sees the coordinator's destination.
    # For a folder, a file in it that holds the call's token. For a bucket, its client's fingerprint of it.
    marker: str | None


class _Node:
    """One run's render pool and template files on one Dask worker."""

    def __init__(self, token: str, assignment: Assignment) -> None:
        if problem := unshared_destination(assignment.setup.root, assignment.marker, token):
            raise EngineError(problem)
        self.assignment = assignment
        self.users = 0
        self.closing: threading.Timer | None = None
        self.cleanup = ExitStack()
        self._scratch = Scratch()
        self.cleanup.callback(self._scratch.close)
        setup, template = assignment.setup, assignment.setup.template
        steps = setup.steps
        if isinstance(template, TemplateFolder):
            template = template.moved_to(self._scratch.path)
            steps = [Capabilities(step).moved_to(template.root) or step for step in steps]
        self.engine = self.cleanup.enter_context(
            ProcessPoolRenderEngine(
                FinishedRenderer(template, steps),
                get_worker().state.nthreads,
                setup.timeout_s,
                max_memory_bytes=setup.max_memory_bytes,
            )
        )

    def install(self, bundles: Mapping[str, Mapping[str, bytes]]) -> None:
        """Write what is missing, before each window, since the temporary folder may have been cleaned."""
        restore_folder(self._scratch.path)
        for bundle in bundles.values():
            for path, content in bundle.items():
                if not (self._scratch.path / path).exists():
                    write_file(self._scratch.path / path, content)


class _CancellableClient:
    """A client that replaces nothing once its task is cancelled, since Dask cannot stop a running task."""

    concurrent = True

    def __init__(self, client: BaseClient) -> None:
        self._client = client
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]
        self.map = client.map

    def write_batch(self, writes: Sequence[ObjectWrite]) -> list[bool | Exception]:
        if self._task.state != "executing" and any(write.replace for write in writes):
            raise EngineError("the coordinator no longer waits for this window, so it replaces nothing")
        return self._client.write_batch(writes)

    def describe(self, bucket: str, key: str) -> StoredObject | None:
        return self._client.describe(bucket, key)


_nodes: dict[str, _Node] = {}
_turn = threading.Lock()


def deliver_window(
    token: str, assignment: bytes, bundles: Mapping[str, Mapping[str, bytes]], candidates: bytes
) -> WindowReport:
    with _turn:
        if token not in _nodes:
            _nodes[token] = _Node(token, cloudpickle.loads(assignment))
        node = _nodes[token]
        node.install(bundles)
        node.users += 1
        if node.closing:
            node.closing.cancel()
    try:
        given = node.assignment
        client: Any = _CancellableClient(given.setup.client)
        committer = ObjectStorageCommitter(client, given.setup.root.scheme)
        delivery = Delivery(node.engine, committer, given.policy, SystemClock(), given.config, given.run)
        return delivery.deliver(msgspec.msgpack.decode(candidates, type=list[Candidate]))
    finally:
        with _turn:
            node.users -= 1
            if not node.users:
                node.closing = threading.Timer(_IDLE_S, close_node, (token,))
                node.closing.daemon = True
                node.closing.start()


def close_node(token: str) -> None:
    with _turn:
        node = _nodes.get(token)
        if node and not node.users:
            del _nodes[token]
            if node.closing:
                node.closing.cancel()
            node.cleanup.close()


def unshared_destination(root: OutputObjectKey, marker: str | None, token: str) -> str | None:
    """Why this machine may not write the run's documents, if it may not."""
    if root.scheme != "file":
        try:
            if CloudStorageClient(root.scheme).fingerprint(root.container, root.key) == marker:
                return None
        except PressrunError as error:
            return f"on the cluster's workers, {error}"
        return f"the cluster's workers see another {root} than the coordinator: give them the same endpoint"
    with suppress(OSError):
        if Path(marker or "").read_text() == token:
            return None
    return (
        f"the cluster's workers do not see the folder {root.container} that the coordinator sees. "
        "Mount it at that path on every machine, or deliver to a bucket."
    )


def same_value(value: object) -> object:
    """Return the value. As a Dask task, this keeps it where the scheduler can send it to any worker."""
    return value
