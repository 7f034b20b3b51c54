"""How many jobs go into a window, and behind a checkpoint."""

from time import monotonic

from pressrun.model.config import StreamProcessorConfig
from pressrun.stream.delivery import WindowReport

# Windows shrink where records or documents are so large that a full one would pass this.
WINDOW_BYTES = 16 * 2**20
# An adaptive run lets windows and intervals grow to hold this much work, but by no more than this factor.
_STRETCH_S = 0.1
_MAX_GROWTH = 8


class WindowSizes:
    def __init__(self, config: StreamProcessorConfig, max_batch_size: int) -> None:
        growth = _MAX_GROWTH if config.adaptive else 1
        self._usual_window = self._window = config.window_size
        self._max_window = min(growth * config.window_size, max_batch_size)
        self._usual_interval = config.checkpoint_interval_jobs
        self._max_interval = growth * config.checkpoint_interval_jobs
        self._saved_at = monotonic()

    def fills_window(self, jobs: int, record_bytes: int) -> bool:
        return jobs >= self._window or record_bytes >= WINDOW_BYTES

    def fills_interval(self, outcomes: int, dead_letter_bytes: int) -> bool:
        return dead_letter_bytes >= WINDOW_BYTES or (
            outcomes >= self._usual_interval
            and (outcomes >= self._max_interval or monotonic() - self._saved_at >= _STRETCH_S)
        )

    def note_save(self) -> None:
        self._saved_at = monotonic()

    def note_delivery(self, report: WindowReport) -> None:
        if not report.pdf_bytes:
            return
        documents = len(report.outcomes)
        render_s = (1 + sum(outcome.render_us for outcome in report.outcomes)) / 1e6
        grown = max(self._usual_window, min(self._max_window, int(_STRETCH_S * documents / render_s)))
        self._window = max(1, min(grown, WINDOW_BYTES * documents // report.pdf_bytes))
