"""A processor's surroundings, which outlive the processes that crash in them."""

import itertools
import json
from pathlib import Path

from pressrun import (
    DocumentJobStreamProcessor,
    FilesystemCheckpointStore,
    FilesystemDeadLetterStore,
    FilesystemIdempotencyStore,
    InProcessRenderEngine,
    NullObjectStorageClient,
    ObjectStorageCommitter,
    OutputObjectKey,
    RenderManifest,
    StreamProcessorConfig,
)
from pressrun.testing import (
    FakeClock,
    FaultInjector,
    InMemoryCheckpointStore,
    InMemoryDeadLetterStore,
    InMemoryIdempotencyStore,
    InMemoryOutbox,
)


def job(name, version=1, *, key=None, overwrite=False, job_id=None, template="t", line=None, **data):
    return RenderManifest(
        job_id=job_id or str(name),
        template=template,
        data={"name": name, "version": version, **data},
        output=OutputObjectKey("mem", "bucket", f"{name}.pdf"),
        idempotency_key=key,
        overwrite=overwrite,
        source_line=line,
    )


def jobs(count):
    return [job(number) for number in range(1, count + 1)]


class Renderer:
    """Its bytes differ each time, as those of a signed or encrypted document do."""

    identity = "1"

    def __init__(self):
        self.calls = []
        self.trouble = lambda manifest: None
        self._nonce = itertools.count()

    def __call__(self, manifest):
        self.calls.append(manifest.data["name"])
        if manifest.data.get("broken"):
            raise ValueError("secret-value is not printable")
        self.trouble(manifest)
        return json.dumps(
            {**manifest.data, "line": manifest.source_line, "nonce": next(self._nonce)}
        ).encode()


class RecordingClient(NullObjectStorageClient):
    def __init__(self):
        super().__init__()
        self.writes = []

    def put(self, bucket, key, data, sha256):
        super().put(bucket, key, data, sha256)
        self.writes.append((key, data))

    def put_if_absent(self, bucket, key, data, sha256):
        wrote = super().put_if_absent(bucket, key, data, sha256)
        if wrote:
            self.writes.append((key, data))
        return wrote


class World:
    def __init__(self, directory=None):
        self.client = RecordingClient()
        self.renderer = Renderer()
        self.engine = None
        self.outbox = InMemoryOutbox()
        self.heard = []
        self.clock = FakeClock()
        self.lose_state(directory)

    def lose_state(self, directory=None):
        if directory:
            Path(directory).mkdir()
        self.checkpoints = FilesystemCheckpointStore(directory) if directory else InMemoryCheckpointStore()
        self.idempotency = FilesystemIdempotencyStore(directory) if directory else InMemoryIdempotencyStore()
        self.dead_letters = FilesystemDeadLetterStore(directory) if directory else InMemoryDeadLetterStore()

    def processor(self, faults=None, **replaced):
        faults = faults or FaultInjector()
        parts = {
            "engine": self.engine or InProcessRenderEngine(self.renderer),
            "committer": ObjectStorageCommitter(faults.wrap("client", self.client), "mem", self.clock),
            "checkpoints": faults.wrap("checkpoints", self.checkpoints),
            "idempotency": faults.wrap("idempotency", self.idempotency),
            "dead_letters": faults.wrap("dead_letters", self.dead_letters),
            "emitter": faults.wrap("outbox", self.outbox),
            "on_event": self.heard.append,
            "clock": self.clock,
        }
        return DocumentJobStreamProcessor(**parts | replaced)

    def run(self, manifests, run_id="run", *, faults=None, parts=None, **config):
        processor = self.processor(faults, **parts or {})
        return processor.process(manifests, StreamProcessorConfig(run_id, **{"crash_safe": False} | config))

    def outcomes(self, run_id="run"):
        return [outcome for batch in self.checkpoints.outcomes(run_id) for outcome in batch]

    def results(self, run_id="run"):
        """For each offset, its status or its dead letter's code."""
        return [str(o.dead_letter.error_code if o.dead_letter else o.status) for o in self.outcomes(run_id)]

    def letters(self, run_id="run"):
        return list(self.dead_letters.letters(run_id))

    def events(self, run_id="run"):
        return [event for event in self.outbox.events.values() if event.run_id == run_id]

    def version_at(self, name):
        return json.loads(self.client.objects["bucket", f"{name}.pdf"])["version"]
