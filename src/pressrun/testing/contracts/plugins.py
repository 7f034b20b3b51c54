"""What the stream relies on in an engine and in a durable emitter."""

from collections.abc import Callable
from typing import Any

from pressrun.model.capabilities import Capabilities
from pressrun.model.events import JobTerminalEvent
from pressrun.model.manifests import RenderManifest
from pressrun.model.rendering import Rendered, RenderFailed, RenderJob, RenderWindow
from pressrun.model.seams import RenderEngine, Renderer
from pressrun.testing.contracts.samples import NOW, TARGET, outcomes


def _echo(manifest: RenderManifest) -> bytes:
    return f"%PDF-{manifest.data['text']}".encode()


class RenderEngineContract:
    """Fixture: `make_engine`, a function from a renderer to an engine that takes windows of 3 or more."""

    def test_each_offset_gets_its_own_result(self, make_engine: Callable[[Renderer], RenderEngine]) -> None:
        records = {7: b'{"text":"a"}', 8: b"{}", 12: b'{"text":"c"}'}
        jobs = [
            RenderJob(
                offset=offset, job_id="same", template="t", record=record, output=TARGET, today=NOW.date()
            )
            for offset, record in records.items()
        ]
        engine = make_engine(_echo)
        for _ in range(2):
            first, failed, last = sorted(
                engine.render_batch(RenderWindow(jobs)), key=lambda result: result.offset
            )
            assert isinstance(first, Rendered)
            assert isinstance(last, Rendered)
            assert [(its.offset, its.pdf) for its in (first, last)] == [(7, b"%PDF-a"), (12, b"%PDF-c")]
            assert isinstance(failed, RenderFailed)
            assert failed.offset == 8
            assert "text" in failed.message


class DurableEmitterContract:
    """Fixtures: `emitter`, which is empty, and `held_event_ids`, a function that lists what it holds."""

    def test_a_repeated_event_is_held_once(
        self, emitter: Any, held_event_ids: Callable[[], list[str]]
    ) -> None:
        assert emitter.durable is True
        events = [JobTerminalEvent.of("run", outcome) for outcome in outcomes(1, 3)]
        for event in [*events[:2], *events]:
            if not Capabilities(emitter).has_event(event.event_id):
                emitter.emit(event)
        assert sorted(held_event_ids()) == [event.event_id for event in events]
