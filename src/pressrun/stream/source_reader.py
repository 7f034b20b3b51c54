"""Feeds the pipeline from the source, and keeps it moving while the source is slow."""

import logging
import threading
from collections.abc import Iterator
from time import monotonic

from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.stream.jobs import JobIdentifier
from pressrun.stream.pipeline import Pipeline

SLOW_SOURCE_S = 1.0
_WATCH_INTERVAL_S = 0.1

log = logging.getLogger("pressrun")


class SourceReader:
    """The source is read on the caller's thread, since cursors and the like are bound to theirs.

    While that thread waits for the source, a watcher may take its turn at the pipeline.
    """

    def __init__(self, pipeline: Pipeline, reader: JobIdentifier) -> None:
        self._pipeline = pipeline
        self._reader = reader
        self._turn = threading.Lock()
        self._done = threading.Event()
        self._waiting_since: float | None = None
        self._waited_s = 0.0  # For the source, since the last checkpoint, with work unsaved.
        self._watcher_error: BaseException | None = None

    def feed(self, source: Iterator[RenderManifest | UnreadableRecord]) -> Exception | None:
        """Read to the end. An error of the source is returned, so that what was read can be finished."""
        watcher = threading.Thread(target=self._watch, name="pressrun-watcher", daemon=True)
        watcher.start()
        try:
            source_error = self._read(source)
        finally:
            self._done.set()
            watcher.join()
        if self._watcher_error:
            raise self._watcher_error
        return source_error

    def _read(self, source: Iterator[RenderManifest | UnreadableRecord]) -> Exception | None:
        pipeline, reader = self._pipeline, self._reader
        while self._watcher_error is None:
            started = self._waiting_since = monotonic()
            try:
                item = next(source)
            except StopIteration:
                break
            except Exception as error:
                return error
            self._waiting_since = None
            waited_s = monotonic() - started
            with self._turn:
                if self._watcher_error:
                    break
                self._waited_s = self._waited_s + waited_s if pipeline.has_unsaved_work else 0.0
                saves = pipeline.saves
                job = reader.read(item)
                pipeline.add(reader.offset, job, reader.consumed)
                if pipeline.saves != saves:
                    self._waited_s = 0.0
        return None

    def _watch(self) -> None:
        while not self._done.wait(_WATCH_INTERVAL_S):
            since = self._waiting_since
            if since is None or self._waited_s + monotonic() - since < SLOW_SOURCE_S:
                continue
            with self._turn:
                try:
                    if self._pipeline.has_unsaved_work:
                        self._pipeline.save_what_is_ready()
                except BaseException as error:
                    log.error("the run has failed, and will stop when the source next answers: %s", error)
                    self._watcher_error = error
                    return
