"""Prometheus metrics of a press."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from pressrun.model.errors import ConfigurationError, ErrorCode
from pressrun.model.outcomes import JobTerminalStatus
from pressrun.model.probes import Observation, Step

_RENDER_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """A probe that counts what it sees into `registry`."""

    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        jobs = Counter("pressrun_jobs", "Outcomes, by status.", ["status"], registry=registry)
        failures = Counter("pressrun_dead_letters", "Dead letters, by code.", ["code"], registry=registry)
        self._jobs = {status: jobs.labels(status) for status in JobTerminalStatus}
        self._failures = {code: failures.labels(code) for code in ErrorCode}
        self._retries = Counter("pressrun_render_retries", "Attempts after the first.", registry=registry)
        self._written = Counter("pressrun_written_bytes", "Bytes of new documents.", registry=registry)
        self._render = Histogram(
            "pressrun_render_seconds",
            "Time to render and finish.",
            buckets=_RENDER_BUCKETS_S,
            registry=registry,
        )
        self._offset = Gauge(
            "pressrun_checkpoint_offset", "Records behind the checkpoint.", registry=registry
        )
        self._saved_at = Gauge(
            "pressrun_checkpoint_timestamp_seconds", "When it last moved.", registry=registry
        )

    @contextmanager
    def served_on(self, host: str, port: int) -> Iterator[None]:
        try:
            server, _ = start_http_server(port, host, self.registry)
        except OSError as error:
            raise ConfigurationError(f"metrics cannot be served on {host}:{port}: {error.strerror}") from None
        with server:
            try:
                yield
            finally:
                server.shutdown()

    def observe(self, observation: Observation) -> None:
        if outcome := observation.outcome:
            self._jobs[outcome.status].inc()
            if outcome.attempts > 1:
                self._retries.inc(outcome.attempts - 1)
            if outcome.dead_letter:
                self._failures[outcome.dead_letter.error_code].inc()
            elif outcome.mark and outcome.render_us:
                self._render.observe(outcome.render_us / 1e6)
                self._written.inc(outcome.mark.receipt.bytes_written)
        elif observation.step in (Step.RUN_STARTED, Step.CHECKPOINT_SAVED):
            self._offset.set(observation.offset)
            self._saved_at.set_to_current_time()
