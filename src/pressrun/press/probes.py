"""The probes of a run: the caller's, the log and metrics."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from pressrun.model.errors import needing_extra
from pressrun.model.probes import Observation, Step, StreamProcessorProbe
from pressrun.options.run import RunOptions

log = logging.getLogger("pressrun")


class _LogProbe:
    """Each record has its facts as the attribute `pressrun`. None is a value of a record."""

    def observe(self, observation: Observation) -> None:
        facts: dict[str, object] = {"run_id": observation.run_id, "offset": observation.offset}
        if observation.step is Step.RUN_STARTED:
            message = "run started"
        elif observation.step is Step.CHECKPOINT_SAVED:
            message = "checkpoint saved"
        elif observation.outcome and (letter := observation.outcome.dead_letter):
            message = letter.error_code.description
            facts |= {
                "job_id": letter.job_id,
                "source_line": letter.source_line,
                "error_code": letter.error_code.value,
            }
        else:
            return
        log.info(message, extra={"pressrun": facts})


class _Together:
    def __init__(self, probes: Sequence[StreamProcessorProbe]) -> None:
        self._probes = probes

    def observe(self, observation: Observation) -> None:
        for probe in self._probes:
            probe.observe(observation)


@contextmanager
def watching(
    options: RunOptions, given: Sequence[StreamProcessorProbe]
) -> Iterator[StreamProcessorProbe | None]:
    probes = [*given, _LogProbe()] if log.isEnabledFor(logging.INFO) else list(given)
    with ExitStack() as cleanup:
        if options.metrics_port:
            with needing_extra("metrics", "--metrics-port"):
                from pressrun.press.metrics import Metrics
            probes.append(cleanup.enter_context(Metrics(options.metrics_host, options.metrics_port)))
        yield _Together(probes) if len(probes) > 1 else next(iter(probes), None)
