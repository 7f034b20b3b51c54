"""One or more tests for each guarantee of docs/guarantees.md, named for it."""

import gc
import json
import logging
import sqlite3
import sys
import threading
from contextlib import closing
from hashlib import sha256
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from world import World, job, jobs

import pressrun
from pressrun import (
    InputChangedError,
    OutputObjectKey,
    RetryPolicy,
    RunStoppedError,
    Step,
    StreamProcessorConfig,
    UnreadableRecord,
)
from pressrun.stream import pipeline
from pressrun.testing import CRASH, Fault, FaultInjector, SimulatedCrash


@pytest.fixture
def world():
    return World()


def crash(world, manifests, at, run_id="run", fault=Fault.CRASH_BEFORE, **config):
    with pytest.raises(SimulatedCrash):
        world.run(manifests, run_id, faults=FaultInjector({at: fault}), **config)


def probe(observe):
    return {"probe": SimpleNamespace(observe=observe)}


def test_g1_outcomes_are_matched_by_offset_though_job_ids_repeat(world):
    class Reversing(pressrun.InProcessRenderEngine):
        def render_batch(self, window):
            return super().render_batch(window)[::-1]

    world.engine = Reversing(world.renderer)
    summary = world.run(
        [job(name, version, job_id="same", broken=name == "b") for version, name in enumerate("abc")]
    )
    assert world.results() == ["committed", "SPEC-RENDER-422", "committed"]
    assert (world.version_at("a"), world.version_at("c")) == (0, 2)
    assert (summary.source_read, summary.final_committed_offset) == (3, 3)
    assert (summary.commit_receipts, summary.dead_lettered) == (2, 1)


def test_g2_the_barrier_runs_in_order(world):
    faults = FaultInjector()
    world.run([job("a"), job("b", broken=True)], faults=faults)
    order = ["client.write_batch", "checkpoints.save", "idempotency.save", "dead_letters.save", "outbox.emit"]
    assert [name for name in faults.operations if name in order] == [*order, "outbox.emit"]


def test_g2_1200_jobs_give_12_saves_in_mid_window(world):
    seen = []
    summary = world.run(jobs(1200), parts=probe(seen.append))
    assert [step.offset for step in seen if step.step is Step.CHECKPOINT_SAVED] == list(range(100, 1201, 100))
    assert (summary.checkpoint_saves, summary.windows, summary.render_batch_calls) == (12, 38, 38)


@pytest.mark.parametrize("concurrent", [False, True])
def test_g2_work_is_saved_while_the_source_is_silent(world, concurrent):
    world.engine = pressrun.InProcessRenderEngine(world.renderer)
    world.engine.concurrent = concurrent
    saved = threading.Event()

    def source():
        yield from jobs(3)
        assert saved.wait(30)
        assert len(world.events()) == 3
        yield job(4)

    summary = world.run(source(), parts=probe(lambda seen: seen.step is Step.EVENTS_EMITTED and saved.set()))
    assert (summary.commit_receipts, summary.checkpoint_saves) == (4, 2)


def test_g2_work_is_saved_while_the_source_trickles(world):
    def source():
        for manifest in jobs(90):
            yield manifest
            if world.heard:
                return
            threading.Event().wait(0.08)

    assert world.run(source()).source_read < 32


@pytest.mark.parametrize(("error", "saved"), [(KeyboardInterrupt, 8), (OSError, 10)])
def test_g2_the_barrier_runs_when_the_source_raises(world, error, saved):
    def source():
        yield from jobs(10)
        raise error

    with pytest.raises(error):
        world.run(source(), window_size=4)
    assert len(world.events()) == saved


def test_g2_an_interrupt_at_any_line_loses_and_doubles_nothing():
    manifests = [job("a"), job("a", 2, overwrite=True), job("b", broken=True), job("c"), job("c")]

    def interrupt_at(lines_left):
        def trace(frame, event, _):
            nonlocal lines_left
            if not frame.f_code.co_filename.endswith(("pipeline.py", "barrier.py")):
                return None
            lines_left -= event == "line"
            if lines_left == 0:
                raise KeyboardInterrupt
            return trace

        return trace

    for line in range(1, 10_000):
        world, before = World(), sys.gettrace()
        sys.settrace(interrupt_at(line))
        try:
            world.run(manifests, window_size=2, checkpoint_interval_jobs=3)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(before)
        world.run(manifests)
        assert world.results() == ["committed", "committed", "SPEC-RENDER-422", "committed", "skipped"]
        assert (len(world.client.writes), len(world.events())) == (3, 4)
    assert 300 < line < 9999


def test_g3_any_run_applies_what_a_crash_left_in_another(world):
    crash(world, [job("a"), job("b", broken=True)], "idempotency.save")
    assert world.letters() == world.events() == []
    assert world.run([job("a")], "other").skipped_by_idempotency == 1
    assert (len(world.letters()), len(world.events())) == (1, 2)


def test_g3_a_locked_run_is_left_to_its_writer(world):
    crash(world, [job("a")], "idempotency.save")
    with world.checkpoints.lock("run"):
        world.run([job("b")], "other")
    assert world.checkpoints.unsettled_runs() == ["run"]


def test_g3_events_stay_pending_while_the_emitter_fails(world):
    summary = world.run(jobs(250), faults=FaultInjector({"outbox.emit": Fault.FAIL}))
    assert (summary.commit_receipts, summary.events_pending, world.events()) == (250, 250, [])
    world.run([job("x")], "without-emitter", parts={"emitter": None})
    assert world.run([job("y")], "other").events_pending == 0
    assert [event.source_offset for event in world.events()] == list(range(1, 251))


def test_g3_events_go_only_to_the_address_that_they_are_owed_to(world):
    world.outbox.address = "first"
    world.run(jobs(2), faults=FaultInjector({"outbox.emit": Fault.FAIL}))
    world.outbox.address = "second"
    world.run([job("x")], "other")
    assert world.events() == []


def test_g3_an_emitter_with_has_event_need_not_deduplicate(world):
    held = []
    world.outbox = SimpleNamespace(durable=True, emit=lambda event: held.append(event.event_id))
    world.outbox.has_event = held.__contains__
    crash(world, jobs(3), "outbox.emit", fault=Fault.CRASH_AFTER)
    world.run(jobs(3))
    assert len(held) == len(set(held)) == 3


@pytest.mark.parametrize("wrap", [lambda function: function, pressrun.CallbackEmitter])
def test_g3_a_callbacks_errors_are_logged_and_change_nothing(world, caplog, wrap):
    summary = world.run(jobs(2), parts={"emitter": wrap(lambda event: 1 / 0)})
    assert (summary.commit_receipts, summary.events_pending) == (2, 0)
    assert caplog.text.count("the event callback failed") == 2


def test_g4_a_resume_renders_and_writes_nothing_twice(world):
    faults = FaultInjector()
    with pytest.raises(SimulatedCrash):
        world.run(faults.source([*jobs(6), CRASH]), faults=faults, window_size=2, checkpoint_interval_jobs=4)
    world.renderer.calls.clear()
    summary = world.run(jobs(8))
    assert (summary.fast_forwarded_by_checkpoint, world.renderer.calls) == (4, [5, 6, 7, 8])
    assert [event.receipt.idempotent_reuse for event in world.events()] == [n in (5, 6) for n in range(1, 9)]
    assert len(world.client.writes) == 8


def test_g5_an_equal_origin_is_a_reuse_with_the_stored_digest(world):
    world.run([job("a", x=1, y=2)])
    world.lose_state()
    world.run([job("a", y=2, x=1, job_id="another id")], "again")
    [first], [second] = world.events(), world.events("again")
    assert second.receipt.idempotent_reuse
    assert second.receipt.sha256 == sha256(world.client.objects["bucket", "a.pdf"]).hexdigest()
    assert (second.delivery_id, second.idempotency_key) == (first.delivery_id, first.idempotency_key)


def test_g5_without_an_identity_digests_alone_decide(world):
    world.renderer.identity = None
    crash(world, [job("a")], "checkpoints.save")
    world.run([job("a")])
    assert world.results() == ["SPEC-COMMIT-409"]


@pytest.mark.parametrize("error", [ValueError, TimeoutError])
def test_g5_a_replay_that_fails_to_render_is_still_delivered(world, error):
    def fail(manifest):
        raise error

    crash(world, [job("a")], "checkpoints.save")
    world.renderer.trouble = fail
    world.run([job("a"), job("b")])
    assert [outcome.status for outcome in world.outcomes()] == ["committed", "dead_lettered"]


def test_g6_other_content_at_a_key_is_a_dead_letter_and_the_run_goes_on(world):
    world.client.put("bucket", "a.pdf", b"theirs", sha256(b"theirs").hexdigest())
    world.run([job("a"), job("b")])
    assert world.results() == ["SPEC-COMMIT-409", "committed"]
    assert world.client.objects["bucket", "a.pdf"] == b"theirs"


@pytest.mark.parametrize("concurrent", [False, True])
def test_g7_an_outage_stops_the_run_at_the_failed_offset(world, concurrent):
    committer = pressrun.ObjectStorageCommitter(world.client, "mem")

    def commit(job_id, target, data, sha256, overwrite=False):
        if job_id == "7":
            raise ConnectionError("no route")
        return committer.commit(job_id, target, data, sha256, overwrite)

    world.engine = pressrun.InProcessRenderEngine(world.renderer)
    world.engine.concurrent = concurrent
    with pytest.raises(pressrun.StreamProcessorError, match="no route") as stopped:
        world.run(jobs(500), window_size=4, parts={"committer": SimpleNamespace(commit=commit)})
    assert stopped.value.summary.final_committed_offset == 6
    assert stopped.value.summary.source_read < 500
    assert world.results() == ["committed"] * 6


def test_g7_a_fault_of_one_job_is_a_dead_letter(world):
    bad_targets = [
        OutputObjectKey("mem", "bucket", "../a"),
        OutputObjectKey("s3", "bucket", "a.pdf"),
        "a.pdf",
    ]
    unusable = [replace(job("a"), output=target) for target in bad_targets]
    unusable += [
        job("\ud800"),
        job("x" * 300),
        job("b", key=" "),
        job("c", key=5),
        job("d", odd=object()),
        {},
    ]
    world.run([*unusable, job("fine")])
    assert world.results() == ["SPEC-MANIFEST-400"] * len(unusable) + ["committed"]


def test_g8_timeouts_are_retried_with_backoff_and_other_failures_are_not(world):
    def trouble(manifest):
        if manifest.job_id == "slow" or (
            manifest.job_id == "once" and world.renderer.calls.count("once") == 1
        ):
            raise TimeoutError

    world.renderer.trouble = trouble
    manifests = [
        job("slow"),
        job("bad", broken=True),
        job("once"),
        UnreadableRecord(message="torn", text="{"),
    ]
    policy = RetryPolicy(max_attempts=4, base_delay_ms=200, max_delay_ms=500)
    summary = world.run(manifests, parts={"retry_policy": policy})
    assert world.results() == ["SPEC-RENDER-408", "SPEC-RENDER-422", "committed", "SPEC-MANIFEST-400"]
    assert [outcome.attempts for outcome in world.outcomes()] == [4, 1, 2, 0]
    assert (world.clock.sleeps, summary.render_retries) == ([0.2, 0.4, 0.5], 4)
    assert world.letters()[0].manifest == job("slow")


def test_g8_a_job_that_breaks_a_hosts_engine_takes_no_other_with_it(world):
    def render_batch(window):
        return [pressrun.Rendered(job.offset, b"%d" % (1 // (job.offset - 2))) for job in window]

    world.engine = SimpleNamespace(max_batch_size=32, render_batch=render_batch)
    world.run(jobs(3))
    assert world.results() == ["committed", "SPEC-RENDER-500", "committed"]


def test_g9_duplicates_are_skipped_before_rendering_and_force_no_checkpoint(world):
    summary = world.run([job("a"), job("a"), job("b", key="k"), job("b", key="k")])
    assert world.results() == ["committed", "skipped"] * 2
    assert (world.renderer.calls, summary.checkpoint_saves) == (["a", "b"], 1)


def test_g9_a_duplicate_is_tried_if_the_first_copy_failed(world):
    world.renderer.trouble = lambda manifest: 1 / (len(world.renderer.calls) - 1)
    world.run([job("a", key="k")] * 3)
    assert world.results() == ["SPEC-RENDER-422", "committed", "skipped"]


def test_g9_an_explicit_key_with_other_content(world):
    world.run([job("a", key="k"), job("a", 2, key="k"), job("b", key="k", overwrite=True)])
    world.run([job("a", key="k")], "settings", settings={"mark": "proof"})
    assert world.results()[1:] + world.results("settings") == ["SPEC-IDEMPOTENCY-422"] * 3
    world.run([job("a", 2, key="k", overwrite=True)], "correction")
    assert world.version_at("a") == 2
    assert world.events("correction")[0].replaces == world.events()[0].receipt.sha256


def test_g9_an_explicit_key_outlasts_a_template_edit(world):
    world.run([job("a", key="k")])
    world.renderer.identity = "2"
    assert world.run([job("a", key="k")], "again").skipped_by_idempotency == 1


@pytest.mark.parametrize("changed", ["data", "template", "settings"])
def test_g10_another_origin_is_refused_unrendered_though_the_object_is_gone(world, changed):
    world.run([job("a")])
    world.client.objects.clear()
    world.renderer.identity = "2" if changed == "template" else "1"
    settings = {"mark": "proof"} if changed == "settings" else {}
    world.run([job("a", 2 if changed == "data" else 1)], "again", settings=settings)
    [letter] = world.letters("again")
    assert (letter.error_code, letter.cause) == (
        "SPEC-COMMIT-409",
        f"already delivered, and its {changed} changed since",
    )
    assert (world.renderer.calls, world.client.objects) == (["a"], {})


def test_g10_a_derived_key_is_skipped_only_while_its_document_is_the_latest(world):
    world.run([job("a", version, overwrite=True) for version in (1, 2, 1, 1)])
    assert world.results() == ["committed"] * 3 + ["skipped"]
    assert [json.loads(data)["version"] for _, data in world.client.writes] == [1, 2, 1]


@pytest.mark.parametrize("evidence", ["mark", "stamp"])
def test_g10_a_resumed_run_leaves_a_later_runs_document_alone(world, evidence):
    older, newer = [job("a", 1, overwrite=True)], [job("a", 2, overwrite=True)]
    crash(world, older, "client.write_batch")
    if evidence == "mark":
        world.run(newer, "later")
        world.client.objects.clear()
    else:
        crash(world, newer, "checkpoints.save", "later")
    world.run(older)
    assert "started later" in world.letters()[0].error_message
    assert len(world.client.writes) == 1


def test_g10_a_replacement_that_was_never_checkpointed_is_not_taken_for_the_old_document(world):
    world.run([job("a", 1)])
    crash(world, [job("a", 2, overwrite=True)], "checkpoints.save", "killed")
    world.run([job("a", 1)], "again")
    assert world.results("again") == ["SPEC-COMMIT-409"]


def test_g10_names_that_the_destination_cannot_tell_apart_conflict(world):
    world.run([job("Zoë"), job("zoe\u0308")], fold_names=True, overwrite=True)
    assert world.results() == ["committed", "SPEC-COMMIT-409"]


def test_g10_a_remake_is_reported_even_if_the_crash_hid_it(world):
    world.engine = pressrun.InProcessRenderEngine(lambda manifest: b"the same bytes each time")
    world.run([job("a")])
    world.client.objects.clear()
    crash(world, [job("a")], "checkpoints.save", "remake", overwrite=True)
    world.run([job("a")], "remake", overwrite=True)
    assert (world.results("remake"), len(world.client.writes)) == (["committed"], 2)


@pytest.mark.parametrize(
    ("manifests", "config", "reason"),
    [
        ([job(1), job(2, 2), job(3)], {}, "the source changed"),
        ([job(2), job(1), job(3)], {}, "the source changed"),
        (jobs(2), {}, "the source is shorter"),
        (
            [replace(m, output=replace(m.output, container="x")) for m in jobs(3)],
            {},
            "the destination changed",
        ),
        ([replace(manifest, template="other") for manifest in jobs(3)], {}, "the template changed"),
        (jobs(3), {"settings": {"mark": "proof"}}, "other settings: mark"),
        (jobs(3), {"overwrite": True}, "other settings: overwrite"),
    ],
)
def test_g11_a_run_is_bound_to_its_input(world, manifests, config, reason):
    world.run(jobs(3))
    with pytest.raises(InputChangedError, match=reason):
        world.run(manifests, **config)
    assert world.run(jobs(5)).commit_receipts == 2


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE runs SET checkpoint = substr(checkpoint, 1, 40)",
        "UPDATE runs SET saved_offset = 0",
        "DELETE FROM runs",
        "DROP TABLE runs",
    ],
)
def test_g11_a_damaged_checkpoint_is_an_error(damage):
    world = World("state")
    world.run(jobs(3))
    with closing(sqlite3.connect("state/state.sqlite3")) as database, database:
        database.execute(damage)
    with pytest.raises(pressrun.StateError):
        world.run(jobs(3))


def test_g12_one_writer_for_each_run_and_many_runs_for_each_store():
    world = World("state")

    def source():
        with pytest.raises(pressrun.RunLockedError):
            world.run(jobs(1), parts={"checkpoints": pressrun.FilesystemCheckpointStore("state")})
        assert world.run([job("other")], "other").commit_receipts == 1
        yield job("a")

    assert world.run(source()).commit_receipts == 1


def unread():
    pytest.fail("the source was read")
    yield


def test_g13_each_collaborator_that_is_not_durable_is_named(world):
    with pytest.raises(
        pressrun.NotDurableError, match=r"committer .* checkpoints .* idempotency .* dead_letters"
    ):
        world.run(unread(), crash_safe=True)
    durable = World("state")
    with pytest.raises(pressrun.NotDurableError, match=r"not durable: committer \(\w+\)\. "):
        durable.run(unread(), crash_safe=True)
    durable.client.durable = True
    assert durable.run(jobs(1), crash_safe=True).commit_receipts == 1


def test_g13_sizes_are_checked_before_any_work(world):
    world.engine = SimpleNamespace(max_batch_size=8)
    with pytest.raises(ValueError, match="max_batch_size"):
        world.run(unread())
    for size in ("window_size", "checkpoint_interval_jobs"):
        with pytest.raises(ValueError, match=size):
            StreamProcessorConfig("run", **{size: 0})


def test_g14_events_have_fixed_ids_and_no_record_values(world, caplog):
    caplog.set_level(logging.DEBUG)
    manifests = [job("a", key="k", pay="secret-value"), job("b", broken=True, pay="secret-value")]
    world.run([*manifests, manifests[0]])
    delivered, failed = world.events()
    assert delivered.event_id == "run:1:k:committed"
    assert failed.event_id == f"run:2:{failed.idempotency_key}:dead_lettered"
    assert (failed.error_code, failed.delivery_id, delivered.replaces) == ("SPEC-RENDER-422", None, None)
    assert "secret" not in json.dumps([delivered.to_dict(), failed.to_dict()]) + caplog.text
    assert "secret-value is not printable" in world.letters()[0].error_message
    world.run(manifests[:1], "again", emit_skipped_completions=True)
    assert [event.event_id for event in world.events("again")] == ["again:1:k:skipped"]
    with pytest.raises(ValueError, match="':'"):
        StreamProcessorConfig("a:b")


def test_g14_a_replayed_replacement_still_says_what_it_replaced(world):
    world.client.put("bucket", "a.pdf", b"theirs", sha256(b"theirs").hexdigest())
    crash(world, [job("a", overwrite=True)], "checkpoints.save")
    world.run([job("a", overwrite=True)])
    assert world.events()[0].replaces == sha256(b"theirs").hexdigest()


def test_g16_the_objects_held_do_not_grow_with_the_source(tmp_path):
    world, held = World("state"), []
    now = world.clock.now()
    committer = SimpleNamespace(
        commit=lambda *fields, overwrite: pressrun.CommitReceipt(*fields[:2], "0", 1, False, now)
    )

    def source():
        for number in range(10_001):
            if number % 4000 == 2000:
                gc.collect()
                held.append(sys.getallocatedblocks())
            yield job(number)

    parts = {"engine": pressrun.InProcessRenderEngine(lambda manifest: b"pdf"), "committer": committer}
    parts |= {
        "emitter": None,
        "on_event": None,
        "checkpoints": world.checkpoints,
        "idempotency": world.idempotency,
    }
    world.run(source(), parts=parts)
    assert held[-1] - held[0] < 2000


def test_g16_others_pass_a_slow_job_up_to_a_bound(world, monkeypatch):
    monkeypatch.setattr(pipeline, "MAX_WAITING_JOBS", 400)
    others_done, read, read_by_then = threading.Event(), [], []

    def trouble(manifest):
        if manifest.job_id == "1":
            assert others_done.wait(30)
            threading.Event().wait(0.2)  # Time for a reader with no bound to run ahead.
            read_by_then.append(len(read))
        elif manifest.job_id == "400":
            others_done.set()

    world.renderer.trouble = trouble
    world.engine = pressrun.InProcessRenderEngine(world.renderer)
    world.engine.concurrent = True
    assert (
        world.run((read.append(0) or manifest for manifest in jobs(2000)), window_size=10).commit_receipts
        == 2000
    )
    assert read_by_then == [400]


def test_g16_windows_shrink_where_documents_are_large(world):
    world.engine = pressrun.InProcessRenderEngine(lambda manifest, pdf=bytes(2**22): pdf)
    assert world.run(jobs(24), window_size=8).windows == 1 + 16 // 4


def test_a_source_may_reuse_its_record(world):
    def source():
        manifest = job("a")
        for name in "abc":
            manifest.data["version"] = name
            yield replace(manifest, output=replace(manifest.output, key=f"{name}.pdf"))

    world.run(source())
    assert [world.version_at(name) for name in "abc"] == list("abc")


def test_an_engine_that_can_render_nothing_stops_the_run(world):
    def trouble(manifest):
        raise pressrun.EngineError("no temporary space")

    world.renderer.trouble = trouble
    with pytest.raises(RunStoppedError, match="no temporary space"):
        world.run(jobs(3))
    assert world.results() == []


def test_g3_a_kept_document_whose_event_a_crash_lost_is_reported(world):
    crash(world, [job("a"), job("b")], "checkpoints.save")
    world.run([job("c")], "earlier")
    crash(world, [job("c", 2, overwrite=True)], "checkpoints.save", "killed")
    world.renderer.identity = "2"
    world.run([job("a"), job("b"), job("c", 3)], "keeping", keep_existing=True)
    stored = [sha256(data).hexdigest() for data in world.client.objects.values()]
    assert [event.receipt.sha256 for event in world.events("keeping")] == stored
    assert len(world.client.writes) == 4


def test_g10_a_name_clash_is_still_one_in_the_next_run(world):
    for run_id, options in {"first": {}, "again": {}, "keeping": {"keep_existing": True}}.items():
        world.run([job("a", 1), job("a", 2)], run_id, **options)
        assert [letter.cause for letter in world.letters(run_id)] == [
            "two records have one name, and differ in data"
        ]


def test_g16_large_dead_letters_are_saved_early(world):
    manifests = [job(number, broken=True, padding="x" * 2**22) for number in range(8)]
    assert world.run(manifests).checkpoint_saves == 2


def test_a_subclass_that_overrides_the_plain_method_is_called(world):
    class Committer(pressrun.ObjectStorageCommitter):
        def commit(self, *arguments, **options):
            return replace(super().commit(*arguments, **options), committed_at=5.0)

    class Outbox(pressrun.FilesystemOutboxEmitter):
        def emit(self, event):
            world.outbox.emit(event)

    world.lose_state("state")
    parts = {"committer": Committer(world.client, "mem"), "emitter": Outbox(".")}
    world.run(jobs(2), parts=parts)
    assert [event.receipt.committed_at.year for event in world.events()] == [1970, 1970]
    assert world.run(jobs(2), "again", parts=parts).skipped_by_idempotency == 2


def test_windows_grow_only_where_documents_are_quick(world):
    def render_batch(window):
        return [pressrun.Rendered(job.offset, b"pdf", render_us=render_us) for job in window]

    world.engine = SimpleNamespace(max_batch_size=256, render_batch=render_batch)
    for render_us, windows in [(100, 1 + 2), (10_000, 17)]:
        manifests = [job(f"{render_us}-{number}") for number in range(32 + 512)]
        assert world.run(manifests, str(render_us), adaptive=True).windows == windows


@pytest.mark.parametrize(("seconds_a_job", "saves"), [(0, 2), (0.01, 12)])
def test_checkpoint_intervals_grow_only_where_jobs_are_quick(world, monkeypatch, seconds_a_job, saves):
    seen = []
    monkeypatch.setattr("pressrun.stream.pipeline.monotonic", lambda: seconds_a_job * len(seen))
    parts = {"probe": SimpleNamespace(observe=lambda observation: observation.outcome and seen.append(1))}
    assert world.run(jobs(1200), parts=parts, adaptive=True).checkpoint_saves == saves
